/* Elements of any size as plain words. Where `size` is a constant, each of these is a single move,
 * so a loop that is written once is compiled for each size by BY_SIZE. */
#ifndef NEAP_CPU_KEYS_H
#define NEAP_CPU_KEYS_H

#include "device/sort_order.h"

#define SPECIALISED static inline __attribute__((always_inline, unused))

/* Calls function(size, ...) with a constant for `size`. */
#define BY_SIZE(function, size, ...)                                                               \
  ((size) == 8   ? function(8, __VA_ARGS__)                                                        \
   : (size) == 4 ? function(4, __VA_ARGS__)                                                        \
   : (size) == 2 ? function(2, __VA_ARGS__)                                                        \
                 : function(1, __VA_ARGS__))

SPECIALISED uint64_t word_at(int size, const void *words, int64_t i) {
  uint64_t word = 0;
  memcpy(&word, (const char *)words + i * size, size);
  return word;
}

SPECIALISED void put_word(int size, void *words, int64_t i, uint64_t word) {
  memcpy((char *)words + i * size, &word, size);
}

SPECIALISED uint64_t key_at(int size, const void *words, int64_t i, sort_order order) {
  return sort_key_64(word_at(size, words, i), order);
}

#endif
