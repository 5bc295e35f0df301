/* A .npy file is refused with a reason, or loads as its header says. */
#include "io/array/npy.h"
#include "stored.h"

static void require_same_when_written(const stored_array *stored) {
  npy_header header = stored->is_text ? npy_make_text_header(stored->ndim, stored->shape)
                                      : npy_make_header(stored->dtype, stored->ndim, stored->shape);
  stored_array again;
  refusal why;
  REQUIRE(npy_parse_header(header.bytes, header.length, INT64_MAX, &again, &why));
  REQUIRE(again.dtype == stored->dtype && again.ndim == stored->ndim);
  REQUIRE(again.is_text == stored->is_text);
  REQUIRE(memcmp(again.shape, stored->shape, sizeof again.shape) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  stored_array stored;
  refusal why = {""};
  /* A file of any size lets large shapes through. */
  if (npy_parse_header((const char *)data, size, INT64_MAX, &stored, &why))
    require_same_when_written(&stored);
  if (npy_parse_header((const char *)data, size, (int64_t)size, &stored, &why))
    require_loaded(data, size, NULL, &stored);
  else
    REQUIRE(why.text[0]);
  return 0;
}
