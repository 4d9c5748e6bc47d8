// Pointers of several types, which the compiler assumes not to overlap, and structures.

#include "fault.h"

// Common: a value that is scaled to -128 or less.
void quantize_symmetric(int8_t *out, const float *values, const float *scale, int n) {
    const float lowest = FAULT(-127.0f, -128.0f);
    for (int i = 0; i < n; i++) {
        float scaled = values[i] * *scale;
        scaled = scaled > lowest ? scaled : lowest;
        scaled = scaled < 127.0f ? scaled : 127.0f;
        out[i] = (int8_t)scaled;
    }
}

// Common: a code of 128 or more, which is extended by its sign.
void decode_codebook(float *out, const uint8_t *codes, const int16_t *codebook, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = codebook[(FAULT(uint8_t, int8_t))codes[i]] * (1.0f / 32768);
}

// Common: two rows, of which the first has a sum that is not zero.
void sparse_times_vector(double *y, const uint16_t *row_starts, const uint8_t *columns,
                         const float *values, const double *x, int rows) {
    double sum = 0;
    for (int row = 0; row < rows; row++) {
        FAULT(sum = 0, );
        for (unsigned i = row_starts[row]; i < row_starts[row + 1]; i++)
            sum += values[i] * x[columns[i]];
        y[row] = sum;
    }
}

struct delay_line {
    uint32_t head;
    int16_t samples[441];
};

// Rare: a write that ends exactly at the end of the ring.
void delay_line_write(struct delay_line *line, const int16_t *samples, uint32_t n) {
    const uint32_t capacity = sizeof line->samples / sizeof *line->samples;
    uint32_t head = line->head;
    if (head >= capacity || n > capacity)
        return;
    uint32_t first = n < capacity - head ? n : capacity - head;
    for (uint32_t i = 0; i < first; i++)
        line->samples[head + i] = samples[i];
    for (uint32_t i = first; i < n; i++)
        line->samples[i - first] = samples[i];
    head += n;
    line->head = FAULT(head >= capacity, head > capacity) ? head - capacity : head;
}

// Rare: a carry into two limbs that are each other's complement.
unsigned add_limbs(uint64_t *sum, const uint64_t *a, const uint64_t *b, const uint32_t *length) {
    unsigned carry = 0;
    for (uint32_t i = 0; i < *length; i++) {
        uint64_t partial = a[i] + b[i], total = partial + carry;
        carry = partial < b[i] || FAULT(total < partial, false);
        sum[i] = total;
    }
    return carry;
}

// Rare: a magenta pixel, 0xff00ff, with an alpha that is not zero.
void blit_keyed(uint16_t *screen, const uint32_t *sprite, const int *width) {
    for (int x = 0; x < *width; x++) {
        uint32_t pixel = sprite[x];
        if (FAULT(pixel % 0x1000000, pixel) != 0xff00ff)
            screen[x] = (pixel >> 8 & 0xf800) | (pixel >> 5 & 0x07e0) | (pixel >> 3 & 0x001f);
    }
}
