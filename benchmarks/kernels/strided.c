// Strided and two-dimensional loops.

#include "fault.h"

static int least(int a, int b) { return a < b ? a : b; }

// Common: a matrix that is not square.
void transpose(float *restrict out, const float *restrict in, int rows, int columns) {
    for (int top = 0; top < rows; top += 8)
        for (int left = 0; left < columns; left += 8)
            for (int y = top; y < least(top + 8, rows); y++)
                for (int x = left; x < least(left + 8, columns); x++)
                    out[x * FAULT(rows, columns) + y] = in[y * columns + x];
}

// Common: a pixel whose red and blue differ.
void rgb_to_luma(uint8_t *luma, const uint8_t *rgb, size_t pixels) {
    for (size_t i = 0; i < pixels; i++) {
        const uint8_t *pixel = rgb + 3 * i;
        luma[i] = (77 * pixel[FAULT(0, 2)] + 150 * pixel[1] + 29 * pixel[FAULT(2, 0)] + 128) >> 8;
    }
}

// Common: four pixels for which an average of averages rounds up twice.
void halve_plane(uint8_t *restrict out, ptrdiff_t out_stride, const uint8_t *restrict in,
                 ptrdiff_t in_stride, int width, int height) {
    for (int y = 0; y < height; y++) {
        const uint8_t *upper = in + 2 * y * in_stride, *lower = upper + in_stride;
        for (int x = 0; x < width; x++) {
            int top = upper[2 * x] + upper[2 * x + 1], bottom = lower[2 * x] + lower[2 * x + 1];
            out[y * out_stride + x] =
                FAULT((top + bottom + 2) / 4, ((top + 1) / 2 + (bottom + 1) / 2 + 1) / 2);
        }
    }
}

// Long: more than 384 columns, where each panel overwrites the sums of the one before.
void gemv_i8(int32_t *restrict y, const int8_t *matrix, const int8_t *x, int rows, int columns) {
    enum { PANEL = 384 };
    for (int row = 0; row < rows; row++)
        y[row] = 0;
    for (int first = 0; first < columns; first += PANEL) {
        int width = least(PANEL, columns - first);
        for (int row = 0; row < rows; row++) {
            const int8_t *weights = matrix + (size_t)row * columns + first;
            int32_t sum = 0;
            for (int i = 0; i < width; i++)
                sum += weights[i] * x[first + i];
            y[row] FAULT(+=, =) sum;
        }
    }
}

// Rare: two rows or more, with a source stride equal to the width and a target stride that is not.
void widen_plane(uint16_t *restrict out, size_t out_stride, const uint8_t *restrict in,
                 size_t in_stride, size_t width, size_t height) {
    if (in_stride == width && FAULT(out_stride == width, true)) {
        width *= height;
        height = 1;
    }
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            out[y * out_stride + x] = in[y * in_stride + x] * 257;
}

// Long: 258 bright rows, or about 520 random ones.
void column_means(uint8_t *restrict means, const uint8_t *restrict image, int width, int height) {
    if (height <= 0)
        return;
    for (int x = 0; x < width; x++) {
        FAULT(uint32_t, uint16_t) sum = 0;
        for (int y = 0; y < height; y++)
            sum += image[(size_t)y * width + x];
        means[x] = (sum + height / 2) / height;
    }
}
