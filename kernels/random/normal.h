/* Normal and exponential numbers from random bits. */
#ifndef NEAP_KERNELS_RANDOM_NORMAL_H
#define NEAP_KERNELS_RANDOM_NORMAL_H

#include "kernels/random/uniform.h"

/* By inversion. It reaches 45, beyond which an exponential has 3e-20 of its mass. */
SHARED double exponential_from(uint64_t bits) {
  return 0 - portable_log(uniform_positive(bits));
}

/* Box and Muller's method, in two factors. The radius reaches 9.49, beyond which a normal has 2e-21
   of its mass. The sine of half a turn is distributed as that of a whole one. */
SHARED double normal_radius(uint64_t bits) {
  return sqrt(-2 * portable_log(uniform_positive(bits)));
}

SHARED double normal_direction(uint64_t bits) {
  return portable_sin(PORTABLE_PI * uniform_centred(bits));
}

#endif
