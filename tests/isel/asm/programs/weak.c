#include <stdio.h>

extern int absent(void) __attribute__((weak));
extern int nowhere __attribute__((weak));
extern int secret(void) __attribute__((weak, visibility("hidden")));
int (*volatile stored)(void) = absent;

/* other.c has strong definitions of these three. */
__attribute__((weak)) int level = 1;
__attribute__((weak)) int chosen(void) { return 2; }
static int fallback(void) { return 3; }
int hook(void) __attribute__((weak, alias("fallback")));

int kept(void) __attribute__((weak, alias("fallback")));
int (*volatile hooks[])(void) = {hook, fallback};

int main(void) {
  printf("%d %d %d %d ", absent ? absent() : -1, &nowhere != 0, secret != 0, stored != 0);
  printf("%d %d %d %d %d %d\n", level, chosen(), hook(), kept(), hooks[0](), hooks[1]());
}
