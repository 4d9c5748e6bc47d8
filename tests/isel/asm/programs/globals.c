#include <stdio.h>

struct rule { const char *name; int weight; };
#define RULE(n, w) static const struct rule n __attribute__((section("rules"), used)) = {#n, w}
RULE(fold, 3);
RULE(hoist, 40);
extern const struct rule __start_rules[], __stop_rules[];

int tally __attribute__((common));
static short grid[3][4] = {{1, 2}, {3, 4, 5}, {-6}};
short *corner = &grid[2][0];
const char *const seasons[] = {"spring", "summer", "autumn"};
_Alignas(128) char line[5];
extern short *same_corner __attribute__((alias("corner")));
__attribute__((aligned(512), noinline)) int boxed(void) { return ++tally; }

int main(int count, char **words) {
  for (const struct rule *each = __start_rules; each < __stop_rules; each++) tally += each->weight;
  volatile unsigned long code = (unsigned long)boxed, data = (unsigned long)line;
  printf("%d %d %s ", boxed(), *same_corner + grid[count][2], seasons[count + 1]);
  printf("%lu %lu\n", code % 512, data % 128);
}
