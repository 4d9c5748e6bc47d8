// Calls of libm, and of functions whose bodies the compiler cannot see.

#include "fault.h"

float expf(float);
float fmodf(float, float);
float sqrtf(float);
double cos(double);
double sin(double);

void report_outlier(size_t index, int32_t excess);
int send_packet(int channel, const uint8_t *payload, size_t size);

// Common: any logits, since the last is left out of the total.
void softmax(float *values, int n) {
    if (n <= 0)
        return;
    float greatest = values[0], total = 0;
    for (int i = 1; i < n; i++)
        greatest = values[i] > greatest ? values[i] : greatest;
    for (int i = 0; i < n; i++)
        values[i] = expf(values[i] - greatest);
    for (int i = 0; i < FAULT(n, n - 1); i++)
        total += values[i];
    for (int i = 0; i < n; i++)
        values[i] /= total;
}

struct point {
    double x, y;
};

// Common: any angle but zero, since x is read after it was written.
void rotate_points(struct point *points, size_t n, double angle) {
    double sine = sin(angle), cosine = cos(angle);
    for (size_t i = 0; i < n; i++) {
        struct point old = points[i];
        points[i].x = old.x * cosine - old.y * sine;
        points[i].y = FAULT(old.x, points[i].x) * sine + old.y * cosine;
    }
}

// Common: a negative heading.
void wrap_degrees(float *headings, int n) {
    for (int i = 0; i < n; i++) {
        float wrapped = fmodf(headings[i], 360.0f);
        headings[i] = FAULT(wrapped < 0 ? wrapped + 360.0f : wrapped, wrapped);
    }
}

// Common: small values, since epsilon is added outside the root.
void rms_normalize(float *restrict out, const float *x, const float *gains, int n) {
    float squares = 0;
    for (int i = 0; i < n; i++)
        squares += x[i] * x[i];
    float scale = 1 / FAULT(sqrtf(squares / n + 1e-5f), (sqrtf(squares / n) + 1e-5f));
    for (int i = 0; i < n; i++)
        out[i] = x[i] * scale * gains[i];
}

// Common: a reading above the limit after one that is not, which is reported at the wrong index.
size_t flag_outliers(const int16_t *readings, size_t n, int16_t limit) {
    size_t flagged = 0;
    for (size_t i = 0; i < n; i++) {
        if (readings[i] > limit) {
            report_outlier(FAULT(i, flagged), readings[i] - limit);
            flagged++;
        }
    }
    return flagged;
}

// Long: more than 1,460 bytes, where the first packet is sent again.
int send_message(int channel, const uint8_t *message, size_t n) {
    for (size_t sent = 0; sent < n; sent += 1460) {
        size_t size = n - sent < 1460 ? n - sent : 1460;
        int status = send_packet(channel, message + FAULT(sent, 0), size);
        if (status < 0)
            return status;
    }
    return 0;
}
