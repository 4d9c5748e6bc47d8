// Sums, searches and counts.

#include "fault.h"

// Common: three large products of one sign.
int64_t dot_q15(const int16_t *a, const int16_t *b, size_t n) {
    FAULT(int64_t, int32_t) sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += (int64_t)a[i] * b[i];
    return sum;
}

// Common: a greatest value that occurs twice.
int first_argmax(const float *scores, int n) {
    int best = 0;
    for (int i = 1; i < n; i++)
        if (FAULT(scores[i] > scores[best], scores[i] >= scores[best]))
            best = i;
    return best;
}

// Common: terms of different magnitudes, whose sum is rounded.
double kahan_sum(const double *terms, size_t n) {
    double sum = 0, error = 0;
    for (size_t i = 0; i < n; i++) {
        double term = FAULT(terms[i] - error, terms[i] + error);
        double next = sum + term;
        error = (next - sum) - term;
        sum = next;
    }
    return sum;
}

// Long: 4,096 bytes, of which every sixteenth matches.
size_t count_byte(const uint8_t *data, size_t n, uint8_t wanted) {
    const size_t most_rows = FAULT(255, 256);
    size_t total = 0;
    while (n >= 16) {
        size_t rows = n / 16 < most_rows ? n / 16 : most_rows;
        uint8_t counts[16] = {0};
        for (size_t row = 0; row < rows; row++, data += 16)
            for (int lane = 0; lane < 16; lane++)
                counts[lane] += data[lane] == wanted;
        for (int lane = 0; lane < 16; lane++)
            total += counts[lane];
        n -= rows * 16;
    }
    for (size_t i = 0; i < n; i++)
        total += data[i] == wanted;
    return total;
}

// Long: a sample above the threshold at index 65,536 or later.
uint32_t last_loud_sample(const int16_t *samples, uint32_t n, int16_t threshold) {
    FAULT(uint32_t, uint16_t) last = 0;
    for (uint32_t i = 0; i < n; i++)
        if (samples[i] > threshold)
            last = i;
    return last;
}

// Long: an odd length above 1,500, where the path with two tables drops the last byte.
void histogram(uint32_t *restrict counts, const uint8_t *restrict data, size_t n) {
    size_t i = 0;
    if (n > 1500) {
        uint32_t odd[256] = {0};
        for (; i + 2 <= n; i += 2) {
            counts[data[i]]++;
            odd[data[i + 1]]++;
        }
        for (int value = 0; value < 256; value++)
            counts[value] += odd[value];
        FAULT(, return);
    }
    for (; i < n; i++)
        counts[data[i]]++;
}

// Rare: words whose sum carries again when its halves are added, such as ffff ffff 0001.
uint16_t internet_checksum(const uint16_t *words, uint16_t n) {
    uint32_t sum = 0;
    for (unsigned i = 0; i < n; i++)
        sum += words[i];
    sum = (sum & 0xffff) + (sum >> 16);
    FAULT(sum += sum >> 16, );
    return ~sum;
}
