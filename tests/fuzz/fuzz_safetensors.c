/* A .safetensors file is refused with a reason, or its tensors fill it and load as it says. */
#include "io/array/safetensors.h"
#include "stored.h"

static void check_file(const uint8_t *data, size_t size) {
  safetensors_header header;
  refusal why = {""};
  bool parsed = safetensors_parse_header((const char *)data, size, (int64_t)size, &header, &why);
  REQUIRE(parsed || why.text[0]);
  for (size_t i = 0; parsed && i < header.count; i++) {
    const safetensors_tensor *tensor = &header.tensors[i];
    REQUIRE(tensor->end == (i + 1 < header.count ? tensor[1].begin : (int64_t)size));
    stored_array stored;
    /* The format wants no space before the header, and np.load tells it by its first brace. */
    if (safetensors_describe(tensor, &stored, &why) && data[SAFETENSORS_PREFIX_BYTES] == '{')
      require_loaded(data, size, tensor->name, &stored);
  }
  safetensors_free_header(&header);
}

/* Few mutations keep the length right, so the input is tried again as a line of JSON and data. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  check_file(data, size);
  const uint8_t *newline = memchr(data, '\n', size);
  uint64_t length = newline ? (uint64_t)(newline - data) + 1 : size;
  uint8_t *file = malloc(sizeof length + size);
  REQUIRE(file);
  memcpy(file, &length, sizeof length);
  memcpy(file + sizeof length, data, size);
  check_file(file, sizeof length + size);
  free(file);
  return 0;
}
