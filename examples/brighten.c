// clang -O2 -mavx2 -fno-unroll-loops -fno-discard-value-names -S -emit-llvm brighten.c

// Adds to each pixel, without wrapping around.
void brighten(unsigned char *restrict out, const unsigned char *in, unsigned char amount, int n) {
  for (int i = 0; i < n; i++) {
    int sum = in[i] + amount;
    out[i] = sum > 255 ? 255 : sum;
  }
}

// Only some lanes are written, so with AVX this becomes a masked store.
void scale_above(float *samples, float threshold, float gain, int n) {
  for (int i = 0; i < n; i++)
    if (samples[i] > threshold)
      samples[i] *= gain;
}
