/* Counts the true elements of a mask in host memory. */
#ifndef NEAP_DEVICE_MASK_COUNT_H
#define NEAP_DEVICE_MASK_COUNT_H

#include <stdint.h>

static inline int64_t mask_count(const uint8_t *mask, int64_t length) {
  /* A loop of fixed length is vectorised without being asked, and its count fits a byte. */
  enum { GROUP = 128 };
  int64_t count = 0, done = 0;
  for (; done + GROUP <= length; done += GROUP) {
    uint8_t some = 0;
    for (int i = 0; i < GROUP; i++) some += mask[done + i] != 0;
    count += some;
  }
  for (; done < length; done++) count += mask[done] != 0;
  return count;
}

#endif
