/* Optional parameters that may come bare, in NumPy's order, or by name in a last table. */
#ifndef NEAP_BIND_PARAMETERS_H
#define NEAP_BIND_PARAMETERS_H

#include "bind/bind.h"

/* Leaves each of `names`, or nil, at its own place on the stack from `first` on. The function must
 * take no more arguments than that. */
void bind_place_parameters(const bind_call *call, int first, const char *const *names, int count);
#define BIND_PARAMETERS(call, first, ...)                                                          \
  do {                                                                                             \
    static const char *const names[] = {__VA_ARGS__};                                              \
    bind_place_parameters(call, first, names, BIND_COUNT(names));                                  \
  } while (0)

bool bind_flag_or(const bind_call *call, int index, const char *what, bool otherwise);
/* Gives `room`, holding the number, or NULL for nil. */
const double *bind_optional_real(const bind_call *call, int index, const char *what, double *room);
/* The position of a string among `choices`, which end with NULL; 0 for nil. */
int bind_choice(const bind_call *call, int index, const char *what, const char *const *choices);

#endif
