/* The loops that the code generator and the cost model were tuned on. */
#include "kernel.h"

/* Lane by lane. */
void add_i32(i32 *o, const i32 *a, const i32 *b, int n) { EACH o[i] = a[i] + b[i]; }
void saxpy(float *R y, const float *R x, float k, int n) { EACH y[i] += k * x[i]; }
void triad(double *R o, const double *a, const double *b, double k, int n) { EACH o[i] = a[i] + k * b[i]; }
void horner(float *R o, const float *a, int n) {
    EACH { float x = a[i]; o[i] = (((0.1f * x + 0.2f) * x + 0.3f) * x + 0.4f) * x + 0.5f; }
}
void relu(float *R o, const float *a, int n) { EACH o[i] = a[i] > 0 ? a[i] : 0; }
void hypotenuse(float *R o, const float *a, const float *b, int n) { EACH o[i] = __builtin_sqrtf(a[i] * a[i] + b[i] * b[i]); }
void add_saturated(u8 *R o, const u8 *a, const u8 *b, int n) { EACH o[i] = MIN(a[i] + b[i], 255); }
void mix_i16(i16 *R o, const i16 *a, const i16 *b, int n) { EACH o[i] = CLAMP(a[i] + b[i], -32768, 32767); }
void average(u8 *R o, const u8 *a, const u8 *b, int n) { EACH o[i] = (a[i] + b[i] + 1) >> 1; }
void blend(u8 *R o, const u8 *a, const u8 *b, const u8 *w, int n) { EACH o[i] = (a[i] * w[i] + b[i] * (255 - w[i])) / 255; }
void gain_q15(i16 *R o, const i16 *a, i16 k, int n) { EACH o[i] = (a[i] * k + 0x4000) >> 15; }
void brighten(u8 *R o, const u8 *a, int k, int n) { EACH o[i] = CLAMP((a[i] * k >> 4) + 7, 0, 255); }
void to_upper(u8 *R o, const u8 *a, int n) { EACH o[i] = a[i] >= 'a' && a[i] <= 'z' ? a[i] - 32 : a[i]; }
void threshold(u8 *R o, const u8 *a, u8 k, int n) { EACH o[i] = a[i] > k ? 255 : 0; }
void divide_by_7(i32 *R o, const i32 *a, int n) { EACH o[i] = a[i] / 7; }
void modulo_u16(u16 *R o, const u16 *a, int n) { EACH o[i] = a[i] % 100; }
void hash_u32(u32 *R o, const u32 *a, int n) {
    EACH { u32 h = a[i]; h = (h ^ h >> 16) * 0x85ebca6b; h = (h ^ h >> 13) * 0xc2b2ae35; o[i] = h ^ h >> 16; }
}
void multiply_i64(i64 *R o, const i64 *a, const i64 *b, int n) { EACH o[i] = a[i] * b[i]; }
void rotate(u32 *R o, const u32 *a, int k, int n) { EACH o[i] = a[i] << (k & 31) | a[i] >> (-k & 31); }
void shift_bytes(u8 *R o, const u8 *a, int k, int n) { EACH o[i] = a[i] >> (k & 7); }
void swap_bytes(u32 *R o, const u32 *a, int n) { EACH o[i] = __builtin_bswap32(a[i]); }
void count_bits(u32 *R o, const u32 *a, int n) { EACH o[i] = __builtin_popcount(a[i]); }
void ramp(i32 *o, int k, int n) { EACH o[i] = i * k + 5; }
void ramp_float(float *o, float k, int n) { EACH o[i] = i * k; }
void clamp_i64(i64 *R o, const i64 *a, int n) { EACH o[i] = CLAMP(a[i], -100, 100); }

/* Conversions. */
void bytes_to_float(float *R o, const u8 *a, int n) { EACH o[i] = a[i] * (1.0f / 255); }
void float_to_i16(i16 *R o, const float *a, int n) { EACH o[i] = (i16)CLAMP(a[i] * 100, -32768.0f, 32767.0f); }
void float_to_bytes(u8 *R o, const float *a, int n) { EACH o[i] = (u8)(a[i] + 0.5f); }
void widen_i16(i64 *R o, const i16 *a, int n) { EACH o[i] = a[i]; }
void narrow_i32(i8 *R o, const i32 *a, int n) { EACH o[i] = CLAMP(a[i] >> 2, -128, 127); }
void truncate_i64(i32 *R o, const i64 *a, int n) { EACH o[i] = a[i]; }
void float_to_double(double *R o, const float *a, int n) { EACH o[i] = a[i] * 0.1; }
void unsigned_to_float(float *R o, const u32 *a, int n) { EACH o[i] = a[i]; }
void flags(u8 *R o, const float *a, const float *b, int n) { EACH o[i] = a[i] < b[i]; }

/* Reductions. */
i32 sum_i32(const i32 *a, int n) { i32 s = 0; EACH s += a[i]; return s; }
u32 sum_u8(const u8 *a, int n) { u32 s = 0; EACH s += a[i]; return s; }
i32 sum_i16(const i16 *a, int n) { i32 s = 0; EACH s += a[i]; return s; }
i64 sum_to_i64(const i32 *a, int n) { i64 s = 0; EACH s += a[i]; return s; }
i32 dot_i16(const i16 *a, const i16 *b, int n) { i32 s = 0; EACH s += a[i] * b[i]; return s; }
i32 dot_i8(const i8 *a, const i8 *b, int n) { i32 s = 0; EACH s += a[i] * b[i]; return s; }
i32 dot_u8_i8(const u8 *a, const i8 *b, int n) { i32 s = 0; EACH s += a[i] * b[i]; return s; }
i64 dot_i32(const i32 *a, const i32 *b, int n) { i64 s = 0; EACH s += (i64)a[i] * b[i]; return s; }
float dot_float(const float *a, const float *b, int n) { ANY_ORDER float s = 0; EACH s += a[i] * b[i]; return s; }
i32 sad(const u8 *a, const u8 *b, int n) { i32 s = 0; EACH s += ABS(a[i] - b[i]); return s; }
i32 ssd(const u8 *a, const u8 *b, int n) { i32 s = 0; EACH { int d = a[i] - b[i]; s += d * d; } return s; }
i32 sad_i16(const i16 *a, const i16 *b, int n) { i32 s = 0; EACH s += ABS(a[i] - b[i]); return s; }
u32 variance(const u8 *a, int n) { u32 s = 0, q = 0; EACH { s += a[i]; q += a[i] * a[i]; } return q - s * s / 1024; }
i32 count_equal(const u8 *a, u8 k, int n) { i32 s = 0; EACH s += a[i] == k; return s; }
i64 count_positive(const float *a, int n) { i64 s = 0; EACH s += a[i] > 100; return s; }
i32 sum_if(const i32 *a, const i32 *b, int n) { i32 s = 0; EACH if (a[i] > 100) s += b[i]; return s; }
i32 range_i16(const i16 *a, int n) { i16 l = 32767, h = -32768; EACH { l = MIN(l, a[i]); h = MAX(h, a[i]); } return h - l; }
u64 greatest_u64(const u64 *a, int n) { u64 m = 0; EACH m = MAX(m, a[i]); return m; }
u8 parity(const u8 *a, int n) { u8 s = 0; EACH s ^= a[i]; return s; }
int any_differ(const i32 *a, const i32 *b, int n) { int r = 0; EACH if (a[i] != b[i]) r = 1; return r; }
int last_match(const i32 *a, int k, int n) { int r = -1; EACH if (a[i] == k) r = i; return r; }
u64 hamming(const u64 *a, const u64 *b, int n) { u64 s = 0; EACH s += __builtin_popcountll(a[i] ^ b[i]); return s; }

/* Neighbours, strides and indices. */
void smooth(float *R o, const float *a, int n) { EACH o[i] = 0.25f * a[i - 1] + 0.5f * a[i] + 0.25f * a[i + 1]; }
void six_taps(u8 *R o, const u8 *a, int n) {
    EACH o[i] = CLAMP((a[i - 2] + a[i + 3] - 5 * (a[i - 1] + a[i + 2]) + 20 * (a[i] + a[i + 1]) + 16) >> 5, 0, 255);
}
void fir_i16(i16 *R o, const i16 *a, const i16 *R h, int n) {
    EACH { int s = 0; for (int k = 0; k < 8; k++) s += a[i + k] * h[k]; o[i] = s >> 15; }
}
void deltas(i32 *R o, const i32 *a, int n) { i32 last = 0; EACH { o[i] = a[i] - last; last = a[i]; } }
void reverse_bytes(u8 *R o, const u8 *a, int n) { EACH o[i] = a[n - 1 - i]; }
void backwards(float *R o, const float *a, int n) { for (int i = n - 1; i >= 0; i--) o[i] = a[i] + 1; }
void complex_product(float *R o, const float *a, const float *b, int n) {
    EACH {
        o[2 * i] = a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];
        o[2 * i + 1] = a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];
    }
}
void split_stereo(i16 *R l, i16 *R r, const i16 *a, int n) { EACH { l[i] = a[2 * i]; r[i] = a[2 * i + 1]; } }
void join_stereo(i16 *R o, const i16 *l, const i16 *r, int n) { EACH { o[2 * i] = l[i]; o[2 * i + 1] = r[i]; } }
void grey(u8 *R o, const u8 *a, int n) { EACH o[i] = (77 * a[3 * i] + 150 * a[3 * i + 1] + 29 * a[3 * i + 2]) >> 8; }
void planes_to_rgb(u8 *R o, const u8 *r, const u8 *g, const u8 *b, int n) {
    EACH { o[3 * i] = r[i]; o[3 * i + 1] = g[i]; o[3 * i + 2] = b[i]; }
}
void premultiply(u8 *R o, const u8 *a, int n) {
    EACH { for (int k = 0; k < 3; k++) o[4 * i + k] = a[4 * i + k] * a[4 * i + 3] >> 8; o[4 * i + 3] = a[4 * i + 3]; }
}
void squared_lengths(float *R o, const float *a, int n) {
    EACH o[i] = a[3 * i] * a[3 * i] + a[3 * i + 1] * a[3 * i + 1] + a[3 * i + 2] * a[3 * i + 2];
}
void every_fourth(i32 *R o, const i32 *a, int n) { EACH o[i] = a[4 * i] + 1; }
void spread(i32 *R o, const i32 *a, int n) { EACH o[3 * i] = a[i] * 5 + 1; }
void column(float *R o, const float *a, long stride, int n) { EACH o[i] = a[i * stride] * 2; }
void gather(float *R o, const float *a, const i32 *at, int n) { EACH o[i] = a[at[i] & 1023] * 3 + 1; }
void scatter(i32 *R o, const i32 *a, const i32 *at, int n) {
    _Pragma("clang loop vectorize(enable)") EACH o[at[i] & 1023] = a[i] * 3 + 1;
}
void scatter_forced(float *R o, const float *a, const i32 *at, int n) {
    _Pragma("clang loop vectorize_width(8)") EACH o[at[i] & 1023] = a[i] + 1;
}
void look_up(u8 *R o, const u8 *a, const u8 *table, int n) { EACH o[i] = table[a[i]]; }

/* Conditions. */
void store_if(i32 *R o, const i32 *a, const i32 *b, int n) { EACH if (a[i] > 100) o[i] = b[i] + 1; }
void store_bytes_if(u8 *R o, const u8 *a, int n) { _Pragma("clang loop vectorize_width(16)") EACH if (a[i]) o[i] = a[i]; }
void piecewise(float *R o, const float *a, int n) { EACH o[i] = a[i] < 50 ? a[i] * 2 : a[i] < 150 ? a[i] + 50 : 200; }

/* Nests, and many values at once. */
void matrix_product(float *R o, const float *a, const float *b, int n) {
    int m = n / 25;
    for (int i = 0; i < m; i++)
        for (int k = 0; k < m; k++)
            for (int j = 0; j < m; j++) o[i * m + j] += a[i * m + k] * b[k * m + j];
}
void laplace(float *R o, const float *a, int n) {
    int m = n / 20;
    for (int y = 1; y < m - 1; y++)
        for (int x = 1; x < m - 1; x++)
            o[y * m + x] = a[y * m + x - 1] + a[y * m + x + 1] + a[(y - 1) * m + x] + a[(y + 1) * m + x] - 4 * a[y * m + x];
}
i32 block_sad(const u8 *a, const u8 *b, int n) {
    i32 s = 0;
    for (int y = 0; y < n / 16; y++) for (int x = 0; x < 16; x++) s += ABS(a[y * 64 + x] - b[y * 48 + x]);
    return s;
}
void sobel(u8 *R o, const u8 *a, const u8 *b, const u8 *c, int n) {
    EACH {
        int x = a[i + 1] - a[i - 1] + 2 * (b[i + 1] - b[i - 1]) + c[i + 1] - c[i - 1];
        int y = c[i - 1] + 2 * c[i] + c[i + 1] - a[i - 1] - 2 * a[i] - a[i + 1];
        o[i] = MIN(ABS(x) + ABS(y), 255);
    }
}
void transform(float *R x, float *R y, float *R z, const float *a, const float *R m, int n) {
    EACH {
        float p = a[i], q = a[i + 1024], r = a[i + 2048];
        x[i] = m[0] * p + m[1] * q + m[2] * r + m[3];
        y[i] = m[4] * p + m[5] * q + m[6] * r + m[7];
        z[i] = m[8] * p + m[9] * q + m[10] * r + m[11];
    }
}
void yuv_to_pixels(u32 *R o, const u8 *y, const u8 *u, const u8 *v, int n) {
    EACH {
        int c = 298 * (y[i] - 16) + 128, d = u[i] - 128, e = v[i] - 128;
        int r = (c + 409 * e) >> 8, g = (c - 100 * d - 208 * e) >> 8, b = (c + 516 * d) >> 8;
        o[i] = CLAMP(r, 0, 255) | CLAMP(g, 0, 255) << 8 | CLAMP(b, 0, 255) << 16;
    }
}

/* Those that stay scalar. */
void prefix_sums(i32 *R o, const i32 *a, int n) { i32 s = 0; EACH o[i] = s += a[i]; }
void histogram(u32 *R o, const u8 *a, int n) { EACH o[a[i]]++; }
float sum_in_order(const float *a, int n) { float s = 0; EACH s += a[i]; return s; }
int keep_large(i32 *R o, const i32 *a, int n) { int k = 0; EACH if (a[i] > 100) o[k++] = a[i]; return k; }

/* More of each kind. */
void scatter_bytes(u8 *R o, const u8 *a, const u8 *at, int n) { _Pragma("clang loop vectorize(enable)") EACH o[at[i]] = a[i] + 1; }
void scatter_plain(i32 *R o, const i32 *R a, const i32 *R at, int n) { EACH o[at[i]] = a[i] * a[i] + i; }
void scatter_computed(float *R o, const float *a, int n) { _Pragma("clang loop vectorize_width(8)") EACH o[(i * 37 + 5) & 1023] = a[i] * 2; }
void scatter_strided(double *R o, const double *a, int k, int n) { _Pragma("clang loop vectorize_width(4)") EACH o[i * k] = a[i] + 1; }
void interpolate(float *R o, const float *a, const float *table, int n) {
    EACH { int k = (int)(a[i] * 0.7f); o[i] = table[k] + (a[i] * 0.7f - k) * (table[k + 1] - table[k]); }
}
i32 gathered_sum(const i32 *a, const i32 *at, int n) { i32 s = 0; EACH s += a[at[i]]; return s; }
void subtract_i16(i16 *R o, const i16 *a, const i16 *b, int n) { EACH o[i] = CLAMP(a[i] - b[i], -32768, 32767); }
void darken(u8 *R o, const u8 *a, const u8 *b, int n) { EACH o[i] = MAX(a[i] - b[i], 0); }
void sharpen(u8 *R o, const u8 *a, int n) { EACH o[i] = CLAMP(3 * a[i] - a[i - 1] - a[i + 1], 0, 255); }
void box_of_3(u8 *R o, const u8 *a, int n) { EACH o[i] = (a[i - 1] + a[i] + a[i + 1]) / 3; }
void fade(u8 *R o, const u8 *a, const u8 *b, u8 w, int n) { EACH o[i] = (a[i] * w + b[i] * (256 - w) + 128) >> 8; }
void high_product(i16 *R o, const i16 *a, const i16 *b, int n) { EACH o[i] = a[i] * b[i] >> 16; }
void widening_product(i32 *R o, const i16 *a, const i16 *b, int n) { EACH o[i] += a[i] * b[i]; }
void scale_i16(i32 *R o, const i16 *a, i16 k, int n) { EACH o[i] = a[i] * k; }
void scale_to_i64(u64 *R o, const u32 *a, u32 k, int n) { EACH o[i] = (u64)a[i] * k + 1; }
void fixed_point(i32 *R o, const i32 *a, const i32 *b, int n) { EACH o[i] = (i64)a[i] * b[i] >> 16; }
void multiply_bytes(u8 *R o, const u8 *a, const u8 *b, int n) { EACH o[i] = a[i] * b[i] + 3; }
void shift_each(u16 *R o, const u16 *a, const u16 *b, int n) { EACH o[i] = a[i] << (b[i] & 7); }
void halve_i64(i64 *R o, const i64 *a, int n) { EACH o[i] = a[i] / 4 + __builtin_llabs(a[i]); }
void leading_zeros(u32 *R o, const u32 *a, int n) { EACH o[i] = __builtin_clz(a[i] | 1); }
void i64_to_double(double *R o, const i64 *a, int n) { EACH o[i] = a[i]; }
void double_to_float(float *R o, const double *a, int n) { EACH o[i] = a[i]; }
void rounded(i32 *R o, const float *a, int n) { EACH o[i] = __builtin_floorf(a[i] * 0.3f + 0.5f); }
void limit(float *R o, const float *a, float k, int n) { EACH o[i] = __builtin_fminf(__builtin_fabsf(a[i]), k); }
void soft_sign(double *R o, const double *a, int n) { EACH o[i] = __builtin_copysign(a[i] / (1 + a[i]), a[i] - 9); }
void choose(i32 *R o, const u8 *which, const i32 *a, const i32 *b, int n) { EACH o[i] = which[i] ? a[i] : b[i]; }
void mark(u8 *R o, const i16 *a, const i16 *b, int n) { EACH o[i] = a[i] > 50 && b[i] != 0 ? 7 : 1; }
void replace(u16 *a, u16 k, int n) { EACH a[i] = a[i] == k ? 9 : a[i]; }
void fill(i64 *o, i64 k, long n) { for (long i = 0; i < n; i++) o[i] = k + i; }
void walk(float *o, const float *a, int n) { for (const float *end = a + n; a != end;) *o++ = *a++ * 3; }
void exchange(i32 *R a, i32 *R b, int n) { EACH { i32 low = MIN(a[i], b[i]); b[i] = MAX(a[i], b[i]); a[i] = low; } }
void unsigned_count(u32 *o, const u32 *a, unsigned n) { for (unsigned i = 0; i < n; i++) o[i] = a[i + 1] ^ a[i]; }
void unpack_bits(u8 *R o, const u32 *a, int n) { EACH o[i] = a[i] >> (i & 31) & 1; }
void rgba_to_planes(u8 *R r, u8 *R g, u8 *R b, const u8 *a, int n) { EACH { r[i] = a[4 * i]; g[i] = a[4 * i + 1]; b[i] = a[4 * i + 2]; } }
void grey_to_rgba(u8 *R o, const u8 *a, int n) { EACH { o[4 * i] = o[4 * i + 1] = o[4 * i + 2] = a[i]; o[4 * i + 3] = 255; } }
void rgb_to_planes(u8 *R r, u8 *R g, u8 *R b, const u8 *a, int n) { EACH { r[i] = a[3 * i]; g[i] = a[3 * i + 1]; b[i] = a[3 * i + 2]; } }
void to_points(float *R o, const float *x, const float *y, const float *z, int n) { EACH { o[3 * i] = x[i]; o[3 * i + 1] = y[i]; o[3 * i + 2] = z[i]; } }
void to_quads(i32 *R o, const i32 *x, const i32 *y, int n) { EACH { o[4 * i] = x[i]; o[4 * i + 1] = y[i]; o[4 * i + 2] = x[i] + y[i]; o[4 * i + 3] = x[i] - y[i]; } }
void add_quads(float *R o, const float *a, int n) { EACH o[i] = a[4 * i] + a[4 * i + 1] + a[4 * i + 2] + a[4 * i + 3]; }
void to_mono(i16 *R o, const i16 *a, int n) { EACH o[i] = (a[2 * i] + a[2 * i + 1]) / 2; }
void pair_products(i32 *R o, const i16 *a, const i16 *b, int n) { EACH o[i] = a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1]; }
void swap_pairs(double *R o, const double *a, int n) { EACH { o[2 * i] = -a[2 * i + 1]; o[2 * i + 1] = a[2 * i]; } }
i32 scaled_sum(const i16 *a, i16 k, int n) { i32 s = 0; EACH s -= a[i] * k; return s; }
i32 ssd_i16(const i16 *a, const i16 *b, int n) { i32 s = 0; EACH { i16 d = a[i] - b[i]; s += d * d; } return s; }
u64 long_sad(const u8 *a, const u8 *b, int n) { u64 s = 0; EACH s += a[i] > b[i] ? a[i] - b[i] : b[i] - a[i]; return s; }
u16 short_sum(const u8 *a, int n) { u16 s = 0; EACH s += a[i]; return s; }
u64 long_sum(const u8 *a, int n) { u64 s = 0; EACH s += a[i]; return s; }
double float_sum(const float *a, int n) { ANY_ORDER double s = 0; EACH s += a[i]; return s; }
i32 polynomial_sum(const i32 *a, int n) { i32 s = 0; EACH s += a[i] * i; return s; }
u8 least_byte(const u8 *a, int n) { u8 m = 255; EACH m = MIN(m, a[i]); return m; }
int count_vowels(const u8 *a, int n) { int s = 0; EACH s += a[i] == 'a' || a[i] == 'e' || a[i] == 'i' || a[i] == 'o'; return s; }
void row_sums(float *R o, const float *a, int n) {
    ANY_ORDER int m = n / 15;
    for (int r = 0; r < 32; r++) { float s = 0; for (int c = 0; c < m; c++) s += a[r * m + c]; o[r] = s; }
}
void transpose(i32 *R o, const i32 *a, int n) {
    int m = n / 25;
    for (int r = 0; r < m; r++) for (int c = 0; c < m; c++) o[r * m + c] = a[c * m + r];
}
void convolve(float *R o, const float *a, const float *h, int taps, int n) {
    for (int k = 0; k < taps; k++) EACH o[i] += h[k] * a[i + k];
}
void decay(double *R o, const i32 *a, int n) { double s = 0; EACH o[i] = s = 0.5 * s + a[i]; }
void roots_in_order(float *o, const i32 *a, int n) { _Pragma("clang loop vectorize(disable)") EACH o[i] = __builtin_sqrtf(a[i]); }
int find(const i32 *a, int n) { EACH if (a[i] == 999) return i; return -1; }
u32 fnv(const u8 *a, int n) { u32 h = 2166136261; EACH h = (h ^ a[i]) * 16777619; return h; }
void sine(float *R o, const float *a, int n) {
    EACH {
        float x = a[i] * 0.01f, q = x * x, p = -2.5e-8f;
        p = (((((p * q + 2.7e-6f) * q - 1.9e-4f) * q + 8.3e-3f) * q - 0.16f) * q + 1) * x;
        o[i] = (p * p + 0.5f) * p + 0.1f;
    }
}
void newton(double *R o, const double *a, int n) {
    EACH { double x = a[i] + 1, y = 0.05; for (int k = 0; k < 3; k++) y *= 1.5 - 0.5 * x * y * y; o[i] = y; }
}
void cube(u32 *R o, const u32 *a, int n) { EACH o[i] = ((a[i] * 3 + 7) * a[i] + 11) * a[i] ^ a[i] >> 3; }
void pcm_triples(i16 *R o, const i16 *a, const i16 *b, int n) { EACH { o[3 * i] = a[i]; o[3 * i + 1] = b[i]; o[3 * i + 2] = a[i] + b[i]; } }
void tint(u8 *R o, const u8 *a, int n) { EACH { o[3 * i] = a[3 * i] + 9; o[3 * i + 1] = a[3 * i + 1] >> 1; o[3 * i + 2] = ~a[3 * i + 2]; } }
void cross(double *R o, const double *a, const double *b, int n) {
    for (int i = 0; i < n / 4; i++)
        for (int k = 0; k < 3; k++) o[3 * i + k] = a[3 * i + (k + 1) % 3] * b[3 * i + (k + 2) % 3] - a[3 * i + (k + 2) % 3] * b[3 * i + (k + 1) % 3];
}
void to_rgba(u8 *R o, const u8 *a, int n) { EACH { for (int k = 0; k < 3; k++) o[4 * i + k] = a[3 * i + k]; o[4 * i + 3] = 255; } }
void merge_planes(u8 *R o, const u8 *r, const u8 *g, const u8 *b, const u8 *a, int n) {
    EACH { o[4 * i] = r[i]; o[4 * i + 1] = g[i]; o[4 * i + 2] = b[i]; o[4 * i + 3] = a[i]; }
}
void luma_of_yuyv(u8 *R y, u8 *R u, const u8 *a, int n) { EACH { y[i] = (a[4 * i] + a[4 * i + 2]) / 2; u[i] = a[4 * i + 1]; } }
void decimate(float *R o, const float *a, int n) { EACH o[i] = a[2 * i] - a[2 * i + 1]; }
void sum_of_fives(i16 *R o, const i16 *a, int n) { EACH o[i] = a[5 * i] + a[5 * i + 1] + a[5 * i + 2] - a[5 * i + 3] - a[5 * i + 4]; }
void masked_copy(double *R o, const double *a, const u8 *on, int n) { EACH if (on[i]) o[i] = a[i]; }
void safe_ratio(float *R o, const float *a, const float *b, int n) { EACH o[i] = b[i] != 0 ? a[i] / b[i] : 0; }
void above_i16(i32 *R o, const i16 *a, i16 k, int n) { EACH o[i] += a[i] >= k; }
void scale_by_u8(u16 *R o, const u16 *a, u8 k, int n) { EACH o[i] = a[i] * k >> 8; }
void divide_bytes(u8 *R o, const u8 *a, int n) { EACH o[i] = a[i] / 10 + a[i] % 3; }
void halve_bytes(i8 *R o, const i8 *a, const i8 *b, int n) { EACH o[i] = (a[i] + b[i]) >> 1; }
i64 dot_to_i64(const i16 *a, const i16 *b, int n) { i64 s = 0; EACH s += (i64)a[i] * b[i]; return s; }
long count_zeros(const i16 *a, int n) { long s = 0; EACH s += !a[i]; return s; }
