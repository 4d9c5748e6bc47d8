// Kernels for clang -O2 -march=icelake-server. Each handles its last elements with a mask.
#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

static __mmask16 first16(size_t n) { return n >= 16 ? 0xFFFF : (1u << n) - 1; }
static __mmask32 first32(size_t n) { return n >= 32 ? ~0u : (1u << n) - 1; }
static __mmask64 first64(size_t n) { return n >= 64 ? ~0ull : (1ull << n) - 1; }

void scale_and_add(float *y, const float *x, float a, size_t n) {
  for (size_t i = 0; i < n; i += 16) {
    __mmask16 on = first16(n - i);
    __m512 sum = _mm512_fmadd_ps(_mm512_set1_ps(a), _mm512_maskz_loadu_ps(on, x + i),
                                 _mm512_maskz_loadu_ps(on, y + i));
    _mm512_mask_storeu_ps(y + i, on, sum);
  }
}

size_t keep_above(int32_t *restrict out, const int32_t *in, int32_t limit, size_t n) {
  size_t count = 0;
  for (size_t i = 0; i < n; i += 16) {
    __mmask16 on = first16(n - i);
    __m512i x = _mm512_maskz_loadu_epi32(on, in + i);
    __mmask16 kept = _mm512_mask_cmpgt_epi32_mask(on, x, _mm512_set1_epi32(limit));
    _mm512_mask_compressstoreu_epi32(out + count, kept, x);
    count += __builtin_popcount(kept);
  }
  return count;
}

size_t find_byte(const char *text, char wanted, size_t n) {
  for (size_t i = 0; i < n; i += 64) {
    __mmask64 on = first64(n - i);
    __m512i x = _mm512_maskz_loadu_epi8(on, text + i);
    __mmask64 found = _mm512_mask_cmpeq_epi8_mask(on, x, _mm512_set1_epi8(wanted));
    if (found) return i + __builtin_ctzll(found);
  }
  return n;
}

void to_upper(char *text, size_t n) {
  for (size_t i = 0; i < n; i += 64) {
    __mmask64 on = first64(n - i);
    __m512i x = _mm512_maskz_loadu_epi8(on, text + i);
    __m512i place = _mm512_sub_epi8(x, _mm512_set1_epi8('a'));
    __mmask64 is_lower = _mm512_cmplt_epu8_mask(place, _mm512_set1_epi8(26));
    _mm512_mask_storeu_epi8(text + i, on, _mm512_mask_sub_epi8(x, is_lower, x, _mm512_set1_epi8(32)));
  }
}

int32_t dot_bytes(const uint8_t *a, const int8_t *b, size_t n) {
  __m512i sum = _mm512_setzero_si512();
  for (size_t i = 0; i < n; i += 64) {
    __mmask64 on = first64(n - i);
    sum = _mm512_dpbusd_epi32(sum, _mm512_maskz_loadu_epi8(on, a + i),
                              _mm512_maskz_loadu_epi8(on, b + i));
  }
  return _mm512_reduce_add_epi32(sum);
}

void translate(uint8_t *restrict out, const uint8_t *in, const uint8_t table[128], size_t n) {
  __m512i low = _mm512_loadu_si512(table), high = _mm512_loadu_si512(table + 64);
  for (size_t i = 0; i < n; i += 64) {
    __mmask64 on = first64(n - i);
    __m512i x = _mm512_maskz_loadu_epi8(on, in + i);
    _mm512_mask_storeu_epi8(out + i, on, _mm512_permutex2var_epi8(low, x, high));
  }
}

uint64_t count_majority(const uint64_t *a, const uint64_t *b, const uint64_t *c, size_t n) {
  __m512i total = _mm512_setzero_si512();
  for (size_t i = 0; i < n; i += 8) {
    __mmask8 on = first16(n - i);
    __m512i most = _mm512_ternarylogic_epi64(_mm512_maskz_loadu_epi64(on, a + i),
                                             _mm512_maskz_loadu_epi64(on, b + i),
                                             _mm512_maskz_loadu_epi64(on, c + i), 0xE8);
    total = _mm512_add_epi64(total, _mm512_popcnt_epi64(most));
  }
  return _mm512_reduce_add_epi64(total);
}

void quantize(int8_t *restrict out, const float *in, float scale, size_t n) {
  for (size_t i = 0; i < n; i += 16) {
    __mmask16 on = first16(n - i);
    __m512 x = _mm512_mul_ps(_mm512_maskz_loadu_ps(on, in + i), _mm512_set1_ps(scale));
    _mm512_mask_cvtsepi32_storeu_epi8(out + i, on, _mm512_cvtps_epi32(x));
  }
}

// Lanes that fall into one bin each add the number of such lanes up to themselves. The last wins.
void histogram(uint32_t bins[16], const uint32_t *in, size_t n) {
  for (size_t i = 0; i < n; i += 16) {
    __mmask16 on = first16(n - i);
    __m512i bin = _mm512_and_si512(_mm512_maskz_loadu_epi32(on, in + i), _mm512_set1_epi32(15));
    __m512i earlier = _mm512_popcnt_epi32(_mm512_conflict_epi32(bin));
    __m512i count = _mm512_mask_i32gather_epi32(earlier, on, bin, bins, 4);
    count = _mm512_add_epi32(count, _mm512_add_epi32(earlier, _mm512_set1_epi32(1)));
    _mm512_mask_i32scatter_epi32(bins, on, bin, count, 4);
  }
}

// A line through each power of two.
void rough_exp2(float *x, size_t n) {
  for (size_t i = 0; i < n; i += 16) {
    __mmask16 on = first16(n - i);
    __m512 power = _mm512_maskz_loadu_ps(on, x + i);
    __m512 whole = _mm512_roundscale_ps(power, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
    __m512 rest = _mm512_add_ps(_mm512_sub_ps(power, whole), _mm512_set1_ps(1));
    _mm512_mask_storeu_ps(x + i, on, _mm512_scalef_ps(rest, whole));
  }
}

void mix_saturating(int16_t *a, const int16_t *b, int16_t gain, size_t n) {
  for (size_t i = 0; i < n; i += 32) {
    __mmask32 on = first32(n - i);
    __m512i quiet = _mm512_mulhrs_epi16(_mm512_maskz_loadu_epi16(on, b + i), _mm512_set1_epi16(gain));
    _mm512_mask_storeu_epi16(a + i, on, _mm512_adds_epi16(_mm512_maskz_loadu_epi16(on, a + i), quiet));
  }
}
