/* What the fuzz targets share. scripts/fuzz runs them from the root of the source tree. */
#ifndef NEAP_TESTS_FUZZ_H
#define NEAP_TESTS_FUZZ_H

#include "neap.h"
#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__ ": not " #condition))

static inline _Noreturn void fuzz_fail(const char *finding) {
  fprintf(stderr, "%s\n", finding);
  abort();
}

/* The limit makes an error of any input that asks for much more memory than its own size. */
static const neap_options fuzz_options = {.device = "cpu", .memory_limit = "16M", .threads = 1};

static inline neap_context *fuzz_context(void) {
  static neap_context *context;
  if (!context) REQUIRE(neap_open(&fuzz_options, &context) == NEAP_OK);
  return context;
}

/* The path of a file in memory that holds the bytes, until the next call. */
static inline const char *fuzz_file(const void *data, size_t size) {
  static char path[32];
  static int file = -1;
  if (file < 0) {
    file = memfd_create("input", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  }
  REQUIRE(ftruncate(file, (off_t)size) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
  REQUIRE(lseek(file, 0, SEEK_SET) == 0); /* where a writer to the path goes on */
  return path;
}

/* The caller frees the elements. */
static inline void *fuzz_read(const neap_array *x, size_t *bytes) {
  *bytes = neap_size(x) * neap_dtype_size(neap_dtype_of(x));
  void *elements = malloc(*bytes + 1);
  REQUIRE(elements && neap_read(x, elements) == NEAP_OK);
  return elements;
}

/* Calls the function under `count` arguments. Any error is a finding. */
static inline void fuzz_call(lua_State *L, int count, int results) {
  if (lua_pcall(L, count, results, 0) != LUA_OK) fuzz_fail(lua_tostring(L, -1));
}

#endif
