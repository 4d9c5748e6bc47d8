int level = 10;
int chosen(void) { return 20; }
int hook(void) { return 30; }
