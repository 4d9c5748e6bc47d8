/* Loops that are only reported on. Tuning on them would spoil the figure: add to tuned.c instead. */
#include "kernel.h"

void lerp(float *o, const float *a, const float *b, float t, int n) { EACH o[i] = a[i] + t * (b[i] - a[i]); }
void normalise(double *R o, const double *a, double mean, double spread, int n) { EACH o[i] = (a[i] - mean) / spread; }
void leaky_relu(float *R o, const float *a, int n) { EACH o[i] = a[i] > 60 ? a[i] : 0.01f * a[i]; }
void fast_exp(float *R o, const float *a, int n) {
    EACH {
        float x = a[i] * 0.0144f; int k = (int)x; float f = x - k;
        union { i32 bits; float value; } scale = {(k + 127) << 23};
        o[i] = scale.value * (1 + f * (0.6951f + f * (0.2262f + f * 0.0782f)));
    }
}
void momentum(float *R w, float *R v, const float *g, int n) { EACH { v[i] = 0.9f * v[i] + g[i] + 1; w[i] -= 0.01f * v[i]; } }
void xor_key(u8 *o, const u8 *a, u8 k, int n) { EACH o[i] = a[i] ^ k; }
void difference_image(u8 *R o, const u8 *a, const u8 *b, int n) { EACH o[i] = ABS(a[i] - b[i]); }
void screen(u8 *R o, const u8 *a, const u8 *b, int n) { EACH o[i] = 255 - ((255 - a[i]) * (255 - b[i]) >> 8); }
void median_of_3(u8 *R o, const u8 *a, int n) { EACH o[i] = MAX(MIN(a[i - 1], a[i]), MIN(MAX(a[i - 1], a[i]), a[i + 1])); }
void add_residual(u8 *R o, const u8 *a, const i16 *r, int n) { EACH o[i] = CLAMP(a[i] + ((r[i] + 32) >> 6), 0, 255); }
void quantise(i16 *R o, const i16 *a, const u16 *q, int n) { EACH { int v = (ABS(a[i]) + 8) * q[i] >> 16; o[i] = a[i] < 0 ? -v : v; } }
void requantise(i8 *R o, const i32 *a, i32 k, int n) { EACH o[i] = CLAMP((i32)(((i64)a[i] * k + (1 << 7)) >> 8), -128, 127); }
void dequantise(float *R o, const i8 *a, float scale, int zero, int n) { EACH o[i] = (a[i] - zero) * scale; }
void to_rgb565(u16 *R o, const u32 *a, int n) { EACH o[i] = (a[i] >> 8 & 0xf800) | (a[i] >> 5 & 0x7e0) | (a[i] >> 3 & 0x1f); }
void to_hex(u8 *R o, const u8 *a, int n) {
    EACH { u8 h = a[i] >> 4, l = a[i] & 15; o[2 * i] = h + (h < 10 ? 48 : 87); o[2 * i + 1] = l + (l < 10 ? 48 : 87); }
}
void zigzag(u64 *R o, const i64 *a, int n) { EACH o[i] = (u64)a[i] << 1 ^ a[i] >> 63; }
void xorshift(u64 *s, int n) { EACH { u64 x = s[i]; x ^= x << 13; x ^= x >> 7; s[i] = x ^ x << 17; } }
void add_modulo(u32 *R o, const u32 *a, const u32 *b, u32 p, int n) { EACH { u32 s = a[i] + b[i]; o[i] = s >= p ? s - p : s; } }
void last_digit(u32 *R o, const u32 *a, int n) { EACH o[i] = a[i] % 10; }
void signs(i8 *R o, const i32 *a, int n) { EACH o[i] = (a[i] > 90) - (a[i] < 90); }
void double_to_int(i32 *R o, const double *a, int n) { EACH o[i] = (i32)(a[i] * 1.5); }
void window(float *R o, const i16 *a, int n) { EACH o[i] = a[i] * (float)MIN(i, n - i); }

u64 checksum(const u16 *a, int n) { u64 s = 0; EACH s += a[i]; return s; }
u32 weighted_checksum(const u8 *a, int n) { u32 s = 0; EACH s += (n - i) * a[i]; return s; }
i64 energy(const i16 *a, int n) { i64 s = 0; EACH s += a[i] * a[i]; return s; }
i32 correlation(const i16 *a, int n) { i32 s = 7; EACH s += a[i] * a[i + 5]; return s; }
i32 weighted_pixels(const u8 *a, const i16 *w, int n) { i32 s = 0; EACH s += a[i] * w[i]; return s; }
u32 activity(const u8 *a, int n) { u32 s = 0; EACH s += ABS(a[i + 1] - a[i]); return s; }
double distance(const double *a, const double *b, int n) { ANY_ORDER double s = 0; EACH s += (a[i] - b[i]) * (a[i] - b[i]); return s; }
float cosine(const float *a, const float *b, int n) {
    ANY_ORDER float p = 0, q = 1, r = 1;
    EACH { p += a[i] * b[i]; q += a[i] * a[i]; r += b[i] * b[i]; }
    return p * p / (q * r);
}
i32 peak(const i16 *a, int n) { i32 m = 0; EACH m = MAX(m, ABS(a[i])); return m; }
long count_characters(const u8 *a, long n) { long s = 0; EACH s += (a[i] & 0xc0) != 0x80; return s; }
int count_between(const i32 *a, i32 low, int n) { int s = 0; EACH s += a[i] >= low && a[i] < 200; return s; }
int is_sorted(const i32 *a, int n) { int ok = 1; EACH ok &= a[i] <= a[i + 1]; return ok; }
u32 product(const u32 *a, int n) { u32 p = 1; EACH p *= a[i] | 1; return p; }
float sparse_dot(const float *a, const float *b, const u16 *at, int n) { ANY_ORDER float s = 0; EACH s += a[i] * b[at[i] & 511]; return s; }

void halve(u8 *R o, const u8 *a, const u8 *b, int n) { EACH o[i] = (a[2 * i] + a[2 * i + 1] + b[2 * i] + b[2 * i + 1] + 2) >> 2; }
void swap_red_blue(u8 *R o, const u8 *a, int n) { EACH { o[3 * i] = a[3 * i + 2]; o[3 * i + 1] = a[3 * i + 1]; o[3 * i + 2] = a[3 * i]; } }
void alpha_plane(u8 *R o, const u8 *a, int n) { EACH o[i] = a[4 * i + 3]; }
void powers(double *R o, const double *a, int n) { EACH o[i] = a[2 * i] * a[2 * i] + a[2 * i + 1] * a[2 * i + 1]; }
void haar(i32 *R low, i32 *R high, const i32 *a, int n) { EACH { low[i] = (a[2 * i] + a[2 * i + 1]) >> 1; high[i] = a[2 * i] - a[2 * i + 1]; } }
void upsample(float *R o, const float *a, int n) { EACH { o[2 * i] = a[i]; o[2 * i + 1] = 0.5f * (a[i] + a[i + 1]); } }
void fold_ends(i16 *R o, const i16 *a, int n) { EACH o[i] = a[i] + a[-i]; }
void permute(double *R o, const double *a, const u16 *to, int n) { _Pragma("clang loop vectorize_width(4)") EACH o[to[i] & 511] = a[i] * a[i]; }
void depth_test(float *R depth, u32 *R colour, const float *z, u32 c, int n) { EACH if (z[i] <= depth[i]) { depth[i] = z[i]; colour[i] = c; } }
void relax(i32 *R d, const i32 *a, i32 w, int n) { EACH d[i] = MIN(d[i], a[i] + w); }
void binomial(u16 *R o, const u8 *a, int n) { EACH o[i] = a[i - 2] + 4 * a[i - 1] + 6 * a[i] + 4 * a[i + 1] + a[i + 2]; }
void life(u8 *R o, const u8 *a, const u8 *b, const u8 *c, int n) {
    EACH { u8 s = a[i - 1] + a[i] + a[i + 1] + b[i - 1] + b[i + 1] + c[i - 1] + c[i] + c[i + 1]; o[i] = (s == 3) | ((s == 2) & b[i]); }
}
void matrix_vector(i32 *R o, const i8 *m, const i8 *v, int n) {
    int columns = n / 8;
    for (int r = 0; r < 16; r++) { i32 s = 0; for (int c = 0; c < columns; c++) s += m[r * columns + c] * v[c]; o[r] = s; }
}
void outer_product(double *R o, const double *a, const double *b, int n) {
    int m = n / 25;
    for (int i = 0; i < m; i++) for (int j = 0; j < m; j++) o[i * m + j] = a[i] * b[j];
}
void quarter_round(u32 *R a, u32 *R b, u32 *R c, u32 *R d, int n) {
    EACH {
        a[i] += b[i]; d[i] = __builtin_rotateleft32(d[i] ^ a[i], 16); c[i] += d[i]; b[i] = __builtin_rotateleft32(b[i] ^ c[i], 12);
        a[i] += b[i]; d[i] = __builtin_rotateleft32(d[i] ^ a[i], 8); c[i] += d[i]; b[i] = __builtin_rotateleft32(b[i] ^ c[i], 7);
    }
}
