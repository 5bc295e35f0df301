/* The kernels that sort and search move elements as plain words, and make keys as they go. Their
 * source defines `word` and SORT_INFINITY. */
#include "kernels/sort/sort.h"

constexpr uint64_t SIGN = (uint64_t)1 << (8 * sizeof(word) - 1);

DEVICE auto key_of(word bits, uint64_t flip) {
  if constexpr (sizeof(word) == 8)
    return sort_key_64(bits, {flip, SIGN, SORT_INFINITY});
  else
    return sort_key_32(bits, {flip, SIGN, SORT_INFINITY});
}

/* An element whose key is the last. */
DEVICE word last_word(uint64_t flip) {
  return (word)(SORT_INFINITY ? SIGN - 1 : ~flip);
}
