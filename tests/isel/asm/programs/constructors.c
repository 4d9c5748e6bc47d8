#include <stdio.h>

__attribute__((constructor)) static void usual(void) { printf("usual "); }
__attribute__((constructor(1000))) static void later(void) { printf("later "); }
__attribute__((constructor(200))) static void early(void) { printf("early "); }
__attribute__((constructor(200))) static void tied(void) { printf("tied "); }
__attribute__((destructor(300))) static void last(void) { puts("last"); }
__attribute__((destructor)) static void first(void) { printf("first "); }

static void listed(void) { printf("listed "); }
__attribute__((section(".preinit_array"), used)) static void (*entry)(void) = listed;

int main(void) { printf("main "); }
