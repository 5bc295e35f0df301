/* neap from C, with no Lua: fits a line to noisy points, on the GPU if there is one.
 *
 *   cc no_lua.c $(pkg-config --cflags --libs neap) */
#include <neap.h>
#include <stdio.h>
#include <stdlib.h>

#define POINTS 100000

static void check(neap_context *context, neap_status status) {
  if (status == NEAP_OK) return;
  fprintf(stderr, "no_lua: %s\n", neap_message(context));
  neap_close(context);
  exit(EXIT_FAILURE);
}

int main(void) {
  neap_context *context;
  neap_status opened = neap_open(NULL, &context);
  check(context, opened);

  /* All of these queue, and return at once. */
  const neap_spec points = {.ndim = 1, .shape = {POINTS}, .dtype = NEAP_FLOAT64};
  neap_array *x, *rise, *noisy_base, *y, *line;
  neap_generator generator = {.seed = 1};
  const neap_value from = neap_real_value(0), to = neap_real_value(10);
  check(context, neap_linspace(context, from, to, POINTS, true, &points, &x));
  const neap_value factors[] = {neap_array_value(x), neap_real_value(3)};
  check(context, neap_apply(context, neap_op_named("multiply"), factors, &rise));
  const neap_value mean_and_std[] = {neap_real_value(2), neap_real_value(0.5)};
  check(context, neap_draw(context, &generator, NEAP_NORMAL, mean_and_std, &points, &noisy_base));
  const neap_value terms[] = {neap_array_value(rise), neap_array_value(noisy_base)};
  check(context, neap_apply(context, neap_op_named("add"), terms, &y));
  /* What is released before it runs is never stored. */
  neap_release(rise);
  neap_release(noisy_base);
  check(context, neap_polyfit(x, y, 1, NULL, &line));

  double found[2];
  check(context, neap_read(line, found)); /* the only wait */
  printf("y = %.3f x + %.3f, on %s\n", found[0], found[1],
         neap_default_device(context) == NEAP_CUDA ? "cuda" : "cpu");

  neap_close(context); /* frees the arrays that are left */
  bool right = found[0] > 2.99 && found[0] < 3.01 && found[1] > 1.98 && found[1] < 2.02;
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
