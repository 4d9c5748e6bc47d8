// Each kernel has one planted fault, which -DFAULTY selects. The line above a kernel says what
// input shows the fault, and planted_faults.py reads its first word:
//
//   Common  Short inputs of random or boundary values.
//   Long    Hundreds of elements, or many more.
//   Rare    A particular sequence, a magic value or a relation between values.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef FAULTY
#define FAULT(right, wrong) wrong
#else
#define FAULT(right, wrong) right
#endif
