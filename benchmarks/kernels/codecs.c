// Encoders, decoders and their checksums.

#include "fault.h"

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// Common: a length of 3k + 2, whose last byte has a low bit set.
size_t base64_encode(char *restrict out, const uint8_t *restrict in, size_t n) {
    char *start = out;
    for (; n >= 3; n -= 3, in += 3) {
        uint32_t group = in[0] << 16 | in[1] << 8 | in[2];
        *out++ = base64_digits[group >> 18];
        *out++ = base64_digits[group >> 12 & 63];
        *out++ = base64_digits[group >> 6 & 63];
        *out++ = base64_digits[group & 63];
    }
    if (n) {
        uint8_t second = n == 2 ? in[1] : 0;
        *out++ = base64_digits[in[0] >> 2];
        *out++ = base64_digits[(in[0] & 3) << 4 | second >> 4];
        *out++ = n == 2 ? base64_digits[(second & 15) << FAULT(2, 0)] : '=';
        *out++ = '=';
    }
    return out - start;
}

// Long: 256 equal bytes in a row.
size_t rle_encode(uint8_t *restrict out, const uint8_t *restrict in, size_t n) {
    size_t written = 0;
    for (size_t i = 0; i < n;) {
        size_t run = 1;
        while (i + run < n && in[i + run] == in[i] && FAULT(run < 255, run <= 255))
            run++;
        out[written++] = run;
        out[written++] = in[i];
        i += run;
    }
    return written;
}

// Long: about 6,000 bytes near 0xff, which overflow the second sum before it is reduced.
uint32_t adler32(uint32_t adler, const uint8_t *data, size_t n) {
    const size_t most = FAULT(5552, 8192);
    uint32_t a = adler & 0xffff, b = adler >> 16;
    while (n) {
        size_t block = n < most ? n : most;
        for (size_t i = 0; i < block; i++) {
            a += data[i];
            b += a;
        }
        a %= 65521;
        b %= 65521;
        data += block;
        n -= block;
    }
    return b << 16 | a;
}

// Common: the sample -32768, whose magnitude does not fit in 16 bits.
void mulaw_encode(uint8_t *out, const int16_t *samples, int n) {
    for (int i = 0; i < n; i++) {
        int sign = samples[i] < 0 ? 0x80 : 0;
        FAULT(int, int16_t) magnitude = sign ? -samples[i] : samples[i];
        int biased = (magnitude > 32635 ? 32635 : magnitude) + 132;
        int segment = 24 - __builtin_clz(biased & 0x7fff);
        out[i] = ~(sign | segment << 4 | (biased >> (segment + 3) & 15));
    }
}

// Common: any value that is below the one before it.
void zigzag_deltas(uint32_t *restrict out, const int32_t *restrict values, size_t n) {
    uint32_t previous = 0;
    for (size_t i = 0; i < n; i++) {
        uint32_t delta = (uint32_t)values[i] - previous;
        out[i] = delta << 1 ^ FAULT((int32_t)delta, delta) >> 31;
        previous = values[i];
    }
}

// Rare: 00 00 03 03 or 00 00 03 00 03, where the second 03 is data.
size_t nal_unescape(uint8_t *out, const uint8_t *in, size_t n) {
    size_t written = 0;
    unsigned zeros = 0;
    for (size_t i = 0; i < n; i++) {
        if (zeros >= 2 && in[i] == 3) {
            FAULT(zeros = 0, );
            continue;
        }
        zeros = in[i] ? 0 : zeros + 1;
        out[written++] = in[i];
    }
    return written;
}

static int distance(int a, int b) { return a > b ? a - b : b - a; }

// Common: a pixel whose estimate is as near to the one above as to the one in the corner.
void paeth_unfilter(uint8_t *row, const uint8_t *above, size_t n) {
    int left = 0, corner = 0;
    for (size_t i = 0; i < n; i++) {
        int up = above[i], estimate = left + up - corner;
        int to_left = distance(estimate, left);
        int to_up = distance(estimate, up);
        int to_corner = distance(estimate, corner);
        if (to_left <= to_up && to_left <= to_corner)
            row[i] += left;
        else
            row[i] += FAULT(to_up <= to_corner, to_up < to_corner) ? up : corner;
        left = row[i];
        corner = up;
    }
}

// Long: 254 bytes in a row that are not zero.
size_t cobs_encode(uint8_t *restrict out, const uint8_t *restrict in, size_t n) {
    size_t code_at = 0, written = 1;
    unsigned code = 1;
    for (size_t i = 0; i < n; i++) {
        if (in[i]) {
            out[written++] = in[i];
            code++;
        }
        if (!in[i] || code == FAULT(0xff, 0x100)) {
            out[code_at] = code;
            code_at = written++;
            code = 1;
        }
    }
    out[code_at] = code;
    return written;
}
