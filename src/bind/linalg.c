/* Products and least squares. */
#include "bind/bind.h"

enum { DOT, MATMUL };

static int product(const bind_call *call) {
  const neap_array *pair[2];
  bind_array_pair(call, pair);
  bind_handle *out = bind_new_handle(call);
  neap_status status =
      (call->function->variant == DOT ? neap_dot : neap_matmul)(pair[0], pair[1], &out->array);
  return bind_give_reduced(call, status, out);
}

static int lstsq(const bind_call *call) {
  const neap_array *pair[2];
  bind_array_pair(call, pair);
  bind_options options;
  bind_start_options(&options, BIND_RCOND);
  bind_read_options(call, 3, &options);

  bind_handle *results[4];
  for (int i = 0; i < BIND_COUNT(results); i++) results[i] = bind_new_handle(call);
  neap_fit fit;
  bind_check(call, neap_lstsq(pair[0], pair[1], options.given ? &options.rcond : NULL, &fit));
  results[0]->array = fit.solution;
  results[1]->array = fit.residuals;
  results[2]->array = fit.rank;
  results[3]->array = fit.singular_values;
  return BIND_COUNT(results);
}

const bind_function bind_product_methods[] = {
    {"dot", product, .max_arguments = 2, .variant = DOT},
    {"matmul", product, .max_arguments = 2, .variant = MATMUL},
    {0},
};

const bind_function bind_linalg_functions[] = {
    {"lstsq", lstsq, .max_arguments = 3},
    {0},
};
