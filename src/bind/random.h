/* What the functions of np.random share with the methods of generators. */
#ifndef NEAP_BIND_RANDOM_H
#define NEAP_BIND_RANDOM_H

#include "bind/bind.h"

/* Its arguments start at `first`: 2 in a method, else 1. */
typedef int bind_random_function(const bind_call *call, neap_generator *generator, int first);

bind_random_function bind_random_choice, bind_random_permutation, bind_random_shuffle,
    bind_random_sobol;

#endif
