/* Small integer helpers. */
#ifndef NEAP_BASE_NUMERIC_H
#define NEAP_BASE_NUMERIC_H

#include <stdint.h>

#define KIB ((int64_t)1 << 10)
#define MIB ((int64_t)1 << 20)
#define GIB ((int64_t)1 << 30)

static inline int64_t lesser(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline int64_t greater(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static inline int64_t magnitude(int64_t a) {
  return a < 0 ? -a : a;
}

static inline int64_t divide_up(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

/* The least power of two that is not below `a`. */
static inline int64_t power_of_two_above(int64_t a) {
  return a <= 1 ? 1 : (int64_t)1 << (64 - __builtin_clzll((uint64_t)a - 1));
}

/* Tells the processor that this is a loop which waits for another. */
static inline void spin_pause(void) {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

#endif
