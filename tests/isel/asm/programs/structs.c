#include <stdio.h>

typedef struct { int a; float b; } Mixed;
typedef struct { long v[5]; } Large;
typedef struct { _Alignas(16) double x; double y; } Point;
typedef struct { _Alignas(32) char tag; int rest[9]; } Padded;
#define APART __attribute__((noinline))

APART Mixed swap(Mixed m) { return (Mixed){m.b, m.a}; }
APART Large shift(Large l, long by) { l.v[4] += by; l.v[0] = -by; return l; }
APART int tagged(int before, Padded p) { return before + p.tag + p.rest[8]; }
APART double crowded(double a, double b, double c, double d, double e, double f, double g,
                     double h, double spilled, Point p) {
  return a + h + spilled + 10 * p.x + 100 * p.y;
}

int main(int count, char **words) {
  Mixed m = swap((Mixed){count, 2.5f});
  Large l = {{1, 2, 3, 4, 5}}, moved = shift(l, count + 6);
  printf("%d %.1f %ld %ld %ld ", m.a, m.b, l.v[4], moved.v[4], moved.v[0]);
  printf("%d ", tagged(count, (Padded){20, {[8] = 300}}));
  printf("%.1f\n", crowded(1, 0, 0, 0, 0, 0, 0, 2, 0.5, (Point){count, 4}));
}
