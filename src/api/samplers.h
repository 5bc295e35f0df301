/* More distributions, random picks and orders, Sobol' points, and a generator's saved state. */
#ifndef NEAP_API_SAMPLERS_H
#define NEAP_API_SAMPLERS_H

#include "neap.h"

#ifdef __cplusplus
extern "C" {
#endif

/* These continue neap_distribution. */
enum {
  NEAP_STANDARD_NORMAL = NEAP_POISSON + 1, /* no parameters */
  NEAP_LOGNORMAL,                          /* the logarithm's mean and standard deviation */
  NEAP_EXPONENTIAL,                        /* scale */
  NEAP_GAMMA,                              /* shape, scale */
  NEAP_BETA,                               /* a, b */
  NEAP_CHISQUARE,                          /* degrees of freedom */
  NEAP_STANDARD_T,                         /* degrees of freedom */
  NEAP_BERNOULLI,                          /* probability; gives a mask by default */
  NEAP_BINOMIAL,                           /* trials, probability */
  NEAP_GEOMETRIC                           /* probability; counts trials, the success included */
};

/* Writes the generator as one line of ASCII, which every later release can restore. The manual's
 * page on random numbers gives the format. */
#define NEAP_GENERATOR_STATE_SIZE 128
NEAP_API void neap_generator_get_state(const neap_generator *generator,
                                       char state[NEAP_GENERATOR_STATE_SIZE]);
/* Refuses a damaged state, or one of a later format. White space around it is ignored. */
NEAP_API neap_status neap_generator_set_state(neap_context *context, neap_generator *generator,
                                              const char *state, size_t length);

/* Each of the rest counts as one draw, unless it is refused. */

/* What to choose from, or to permute. */
typedef struct neap_population {
  const neap_array *array; /* its slices along `axis`; or NULL for the integers 1 to `count` */
  int64_t axis, count;
  neap_device
      device; /* of those integers; by default, that of the probabilities if there are any */
} neap_population;

/* The picks have `shape`, which takes the place of the population's axis. `probabilities` is a
 * vector that sums to 1, or NULL for equal ones. */
NEAP_API neap_status neap_choice(neap_context *context, neap_generator *generator,
                                 const neap_population *population, int ndim, const int64_t *shape,
                                 bool replace, const neap_array *probabilities, neap_array **out);
NEAP_API neap_status neap_permutation(neap_context *context, neap_generator *generator,
                                      const neap_population *population, neap_array **out);
/* Stores into x what neap_permutation would give. */
NEAP_API neap_status neap_shuffle(neap_generator *generator, const neap_array *x, int64_t axis);

/* Sobol' points in [0, 1), skipping the first `offset`. The shape is {points} or {points,
 * dimensions}, with up to 20,000 dimensions. With `scramble`, the generator picks a linear scramble
 * and a digital shift. Needs the cuRAND library, though no GPU: NEAP_ERROR_DEVICE without it. */
NEAP_API neap_status neap_sobol(neap_context *context, neap_generator *generator,
                                const neap_spec *spec, int64_t offset, bool scramble,
                                neap_array **out);

#ifdef __cplusplus
}
#endif
#endif
