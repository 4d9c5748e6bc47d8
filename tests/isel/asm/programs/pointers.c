#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static int descending(const void *a, const void *b) { return *(const int *)b - *(const int *)a; }
static double twice(double x) { return 2 * x; }
static double square(double x) { return x * x; }
double (*steps[])(double) = {twice, square};
int (*volatile say)(const char *, ...) = printf;

static void *choose(void) { return square; }
double best(double) __attribute__((ifunc("choose")));

static jmp_buf back;
__attribute__((noinline)) static void leave(int code) { longjmp(back, code); }

int main(int count, char **words) {
  int numbers[] = {4, 9, count, 7};
  qsort(numbers, 4, sizeof *numbers, descending);
  say("%d %d %.2f %.2f ", numbers[0], numbers[3], steps[count](steps[0](1.25)), best(3));
  switch (setjmp(back)) {
  case 0: leave(5);
  case 5: say("back %d\n", numbers[1]);
  }
}
