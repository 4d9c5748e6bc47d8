/* Loops for `dagsim cost` and benchmarks/vectorized_loops.py. */
#include <stdint.h>

void mix_samples(int16_t *restrict out, const int16_t *left, const int16_t *right, int n) {
  for (int i = 0; i < n; i++) out[i] = (left[i] >> 1) + (right[i] >> 1);
}

/* Without `restrict`, the vector loop runs only if `y` is not just ahead of `x`. */
void damp(float *y, const float *x, float rate, int n) {
  for (int i = 0; i < n; i++) y[i] = y[i] * rate + x[i];
}

void mirror(uint32_t *restrict out, const uint32_t *row, int n) {
  for (int i = 0; i < n; i++) out[i] = row[n - 1 - i];
}

void to_mono(int16_t *restrict out, const int16_t *stereo, int n) {
  for (int i = 0; i < n; i++) out[i] = stereo[2 * i] - stereo[2 * i + 1];
}

void copy_column(float *restrict out, const float *matrix, long width, int n) {
  for (int i = 0; i < n; i++) out[i] = 2 * matrix[i * width];
}

void apply_curve(uint32_t *restrict out, const uint8_t *level, const uint32_t *curve, int n) {
  for (int i = 0; i < n; i++) out[i] += curve[level[i]] >> 2;
}

void keep_nearer(int32_t *restrict depth, const int32_t *candidate, int n) {
  for (int i = 0; i < n; i++)
    if (candidate[i] > 100) depth[i] = candidate[i] - depth[i];
}

void differences(uint8_t *restrict out, const uint8_t *in, int n) {
  uint8_t previous = 0;
  for (int i = 0; i < n; i++) {
    out[i] = in[i] - previous;
    previous = in[i];
  }
}

int count_above(const int16_t *values, int16_t threshold, int n) {
  int count = 0;
  while (n-- > 0) count += *values++ > threshold;
  return count;
}

int last_zero(const int32_t *values, int n) {
  int found = -1;
  for (int i = 0; i < n; i++)
    if (values[i] == 0) found = i;
  return found;
}

/* These two are left alone: each iteration needs the one before, or may be the last. */
uint32_t checksum(const uint8_t *bytes, int n) {
  uint32_t hash = 5381;
  for (int i = 0; i < n; i++) hash = hash * 33 + bytes[i];
  return hash;
}

int first_negative(const int32_t *values, int n) {
  for (int i = 0; i < n; i++)
    if (values[i] < 0) return i;
  return -1;
}
