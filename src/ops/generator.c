/* A generator's state as text. Users store it, so every later release must read this version:
 *
 *   neap-random:1:SEED:DRAWS:CHECK
 *
 * docs/random.md defines the fields. */
#include "run/context.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#define PREFIX "neap-random:"
#define VERSION 1

void neap_generator_get_state(const neap_generator *generator,
                              char state[NEAP_GENERATOR_STATE_SIZE]) {
  int length = snprintf(state, NEAP_GENERATOR_STATE_SIZE, PREFIX "%d:%016" PRIx64 ":%016" PRIx64,
                        VERSION, generator->seed, generator->draws);
  snprintf(state + length, (size_t)(NEAP_GENERATOR_STATE_SIZE - length), ":%08" PRIx32,
           XXH32(state, (size_t)length, 0));
}

static bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_written_as(const neap_generator *generator, const char *state, size_t length) {
  char written[NEAP_GENERATOR_STATE_SIZE];
  neap_generator_get_state(generator, written);
  return strlen(written) == length && memcmp(written, state, length) == 0;
}

/* Reads the number at *text, and steps over the colon after it. */
static uint64_t next_field(char **text, int base) {
  uint64_t value = strtoull(*text, text, base);
  *text += **text == ':';
  return value;
}

/* The fields are read loosely. Writing them again must give the same text, which checks it all. */
neap_status neap_generator_set_state(neap_context *context, neap_generator *generator,
                                     const char *state, size_t length) {
  for (; length > 0 && is_space(*state); length--) state++;
  while (length > 0 && is_space(state[length - 1])) length--;
  char text[NEAP_GENERATOR_STATE_SIZE] = "", *rest = text + strlen(PREFIX);
  if (length > 0) memcpy(text, state, length < sizeof text ? length : sizeof text - 1);
  if (strncmp(text, PREFIX, strlen(PREFIX)) != 0)
    return context_fail(context, NEAP_ERROR_ARGUMENT,
                        "set_state: this is no generator's state, which starts with \"%s\"",
                        PREFIX);
  uint64_t version = *rest >= '1' && *rest <= '9' ? next_field(&rest, 10) : 0;
  if (version > VERSION)
    return context_fail(context, NEAP_ERROR_ARGUMENT,
                        "set_state: the state has format version %" PRIu64
                        ", but neap " NEAP_VERSION " reads only version %d; it needs a newer neap",
                        version, VERSION);
  neap_generator restored;
  restored.seed = next_field(&rest, 16);
  restored.draws = next_field(&rest, 16);
  if (!is_written_as(&restored, state, length))
    return context_fail(context, NEAP_ERROR_ARGUMENT,
                        "set_state: the state is damaged: it was cut short or changed");
  *generator = restored;
  return NEAP_OK;
}
