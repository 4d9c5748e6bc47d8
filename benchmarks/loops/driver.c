/* run NUMBER ROUNDS: times the two builds of one kernel, and says whether they agree. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A pointer starts in the middle of its buffer, which leaves room for negative indices. The odd
   length keeps the buffers' addresses from agreeing in the low bits, which would slow the loads. */
enum { BUFFERS = 8, HALF = 1 << 16, BYTES = 2 * HALF + 1344 };
static _Alignas(64) char data[BUFFERS][BYTES], kept[BUFFERS][BYTES];
static double result;
#define BUFFER(n) data[n] + HALF

#define KERNEL(number, Element, Result, parameters, keep, arguments)                     \
    Result first##number parameters, second##number parameters;                          \
    static void fill##number(void) {                                                     \
        uint32_t seed = 1;                                                               \
        for (size_t i = 0; i < sizeof data / sizeof(Element); i++) {                     \
            seed = seed * 1664525 + 1013904223;                                          \
            ((Element *)data)[i] = (seed >> 8) % 5 ? (seed >> 16) % 250 + 1 : 0;         \
        }                                                                                \
    }                                                                                    \
    static void call##number(int side, long calls) {                                     \
        Result(*kernel) parameters = side ? second##number : first##number;              \
        while (calls--) keep kernel arguments;                                           \
    }
#include "kernels.inc"
#undef KERNEL

#define KERNEL(number, ...) {fill##number, call##number},
static const struct Kernel {
    void (*fill)(void), (*call)(int side, long calls);
} kernels[] = {
#include "kernels.inc"
};

static double seconds(struct Kernel kernel, int side, long calls) {
    struct timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    kernel.call(side, calls);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return end.tv_sec - start.tv_sec + 1e-9 * (end.tv_nsec - start.tv_nsec);
}

static int agree(struct Kernel kernel) {
    kernel.fill();
    kernel.call(0, 1);
    double first = result;
    memcpy(kept, data, sizeof data);
    kernel.fill();
    kernel.call(1, 1);
    return first == result && !memcmp(kept, data, sizeof data);
}

int main(int count, char **words) {
    if (count != 3) return 2;
    struct Kernel kernel = kernels[atoi(words[1])];
    int same = agree(kernel);
    long calls = 1;
    while (seconds(kernel, 0, calls) < 1e-4 && calls < 1 << 20) calls *= 2;
    double least[2] = {1e9, 1e9};
    for (int turn = 0; turn < 2 * atoi(words[2]); turn++) {
        double taken = seconds(kernel, turn % 2, calls) / calls;
        if (taken < least[turn % 2]) least[turn % 2] = taken;
    }
    printf("%g %g %d\n", least[0], least[1], same);
}
