/* Two of + - * in one loop, which spares a block's trip to the cache and back. Each is rounded as
 * it would be alone. */
#include "cpu/loops/loops.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PAIR_ADD_OF(a, b) (a + b)
#define PAIR_SUBTRACT_OF(a, b) (a - b)
#define PAIR_MULTIPLY_OF(a, b) (a * b)
#define PAIR_SUBTRACT_FROM_OF(a, b) (b - a)

#define PAIR_LANES(lanes, first, second)                                                           \
  INDEPENDENT for (int k = 0; k < (lanes); k++) results[k] =                                       \
      second##_OF(first##_OF(as[k], bs[k]), cs[k]);

#define DEFINE_PAIR(T, first, second)                                                              \
  static void first##_##second##_##T(void *out, const void *const *in, unsigned moving,            \
                                     int count) {                                                  \
    const T *as = in[0], *bs = in[1], *cs = in[2];                                                 \
    T *results = out;                                                                              \
    for (; count >= LANES; count -= LANES, results += LANES) {                                     \
      PAIR_LANES(LANES, first, second)                                                             \
      as += moving & 1 ? LANES : 0;                                                                \
      bs += moving & 2 ? LANES : 0;                                                                \
      cs += moving & 4 ? LANES : 0;                                                                \
    }                                                                                              \
    PAIR_LANES(count &(LANES - 1), first, second)                                                  \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

#define EACH_SECOND(X, T, first)                                                                   \
  X(T, first, PAIR_ADD)                                                                            \
  X(T, first, PAIR_SUBTRACT) X(T, first, PAIR_MULTIPLY) X(T, first, PAIR_SUBTRACT_FROM)
#define EACH_PAIR(X, T)                                                                            \
  EACH_SECOND(X, T, PAIR_ADD) EACH_SECOND(X, T, PAIR_SUBTRACT) EACH_SECOND(X, T, PAIR_MULTIPLY)

EACH_PAIR(DEFINE_PAIR, float)
EACH_PAIR(DEFINE_PAIR, double)

#define ADD_PAIR(T, first, second)                                                                 \
  loops->pair[sizeof(T) == 8][first][second] = first##_##second##_##T;

void ISA_NAME(loops_add_pairs)(cpu_loops *loops) {
  EACH_PAIR(ADD_PAIR, float)
  EACH_PAIR(ADD_PAIR, double)
}
