// Scanners of text and of binary containers.

#include "fault.h"

// Rare: the numbers 4294967296 to 4294967299.
bool parse_u32(const char *text, size_t n, uint32_t *result) {
    uint32_t value = 0;
    for (size_t i = 0; i < n; i++) {
        unsigned digit = (unsigned char)text[i] - '0';
        if (digit > 9 || value > FAULT((UINT32_MAX - digit) / 10, UINT32_MAX / 10))
            return false;
        value = value * 10 + digit;
    }
    *result = value;
    return n > 0;
}

static int hex_digit(unsigned char c) {
    unsigned digit = c - '0', letter = (c | 0x20) - 'a';
    if (digit < 10)
        return digit;
    return FAULT(letter < 6, letter <= 6) ? (int)letter + 10 : -1;
}

// Common: the letter g, which is taken for a digit.
size_t hex_prefix(const char *text, size_t n, uint64_t *result) {
    uint64_t value = 0;
    size_t used = 0;
    for (int digit; used < n && (digit = hex_digit(text[used])) >= 0; used++)
        value = value << 4 | digit;
    *result = value;
    return used;
}

// Rare: a well-formed address but for an octet of 256.
int64_t parse_ipv4(const char *text, size_t n) {
    uint32_t address = 0;
    unsigned octet = 0, digits = 0, dots = 0;
    for (size_t i = 0; i < n; i++) {
        if (text[i] >= '0' && text[i] <= '9') {
            octet = octet * 10 + (text[i] - '0');
            if (++digits > 3 || octet > FAULT(255, 256))
                return -1;
        } else if (text[i] == '.' && digits && dots < 3) {
            address = address << 8 | octet;
            octet = digits = 0;
            dots++;
        } else {
            return -1;
        }
    }
    return dots == 3 && digits ? (int64_t)(address << 8 | octet) : -1;
}

// Rare: CR CR LF CR LF, where the byte that ends one partial match begins the real one.
ptrdiff_t http_header_end(const char *request, size_t n) {
    int matched = 0;
    for (size_t i = 0; i < n; i++) {
        if (request[i] == (matched & 1 ? '\n' : '\r'))
            matched++;
        else
            matched = FAULT(request[i] == '\r', 0);
        if (matched == 4)
            return i + 1;
    }
    return -1;
}

// Common: a separator after a quotation mark.
int csv_count_fields(const char *line, int n, char separator) {
    int fields = 1;
    bool quoted = false;
    for (int i = 0; i < n; i++) {
        if (line[i] == '"')
            quoted = !quoted;
        else if (line[i] == separator && FAULT(!quoted, true))
            fields++;
    }
    return fields;
}

static uint32_t little32(const uint8_t *p) {
    return p[0] | p[1] << 8 | p[2] << 16 | (uint32_t)p[3] << 24;
}

// Rare: a RIFF file in which a chunk of odd size, and so a byte of padding, precedes "data".
ptrdiff_t wav_find_samples(const uint8_t *file, size_t n) {
    if (n < 12 || little32(file) != 0x46464952 || little32(file + 8) != 0x45564157)
        return -1;
    for (size_t at = 12; at + 8 <= n;) {
        size_t size = little32(file + at + 4);
        if (little32(file + at) == 0x61746164)
            return at + 8;
        at += 8 + size + FAULT(size % 2, 0);
    }
    return -1;
}

struct position {
    uint32_t line, column;
};

// Long: a last line of 65,535 bytes or more.
struct position locate_offset(const char *text, size_t offset) {
    uint32_t line = 1;
    FAULT(uint32_t, uint16_t) column = 1;
    for (size_t i = 0; i < offset; i++) {
        if (text[i] == '\n') {
            line++;
            column = 1;
        } else {
            column++;
        }
    }
    return (struct position){line, column};
}
