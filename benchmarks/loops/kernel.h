/* The benchmarks give each pointer a buffer, and pass the number of iterations as the last integer. */
#include <stdint.h>

typedef uint8_t u8;
typedef int8_t i8;
typedef uint16_t u16;
typedef int16_t i16;
typedef uint32_t u32;
typedef int32_t i32;
typedef uint64_t u64;
typedef int64_t i64;

#define R restrict
#define EACH for (int i = 0; i < n; i++)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) MIN(MAX(x, low), high)
#define ABS(x) __builtin_abs(x)
#define ANY_ORDER _Pragma("clang fp reassociate(on)")
