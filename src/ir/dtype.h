/* The 13 element types: their properties, promotion, and single values. */
#ifndef NEAP_IR_DTYPE_H
#define NEAP_IR_DTYPE_H

#include "neap.h"
#include <string.h>

/* X(id, C type, unsigned type to compute in, lowest, highest, ...) */
#define DTYPE_INTEGERS(X, ...)                                                                     \
  X(INT8, int8_t, uint32_t, INT8_MIN, INT8_MAX, __VA_ARGS__)                                       \
  X(INT16, int16_t, uint32_t, INT16_MIN, INT16_MAX, __VA_ARGS__)                                   \
  X(INT32, int32_t, uint32_t, INT32_MIN, INT32_MAX, __VA_ARGS__)                                   \
  X(INT64, int64_t, uint64_t, INT64_MIN, INT64_MAX, __VA_ARGS__)                                   \
  X(UINT8, uint8_t, uint32_t, 0, UINT8_MAX, __VA_ARGS__)                                           \
  X(UINT16, uint16_t, uint32_t, 0, UINT16_MAX, __VA_ARGS__)                                        \
  X(UINT32, uint32_t, uint32_t, 0, UINT32_MAX, __VA_ARGS__)                                        \
  X(UINT64, uint64_t, uint64_t, 0, UINT64_MAX, __VA_ARGS__)

typedef enum dtype_kind { KIND_BOOL, KIND_UNSIGNED, KIND_SIGNED, KIND_FLOAT } dtype_kind;

typedef struct dtype_info {
  const char *name;
  const char *c_type; /* as stored: a 16-bit float is its bits */
  uint8_t size;
  dtype_kind kind;
  int64_t lowest; /* of a mask or an integer */
  uint64_t highest;
} dtype_info;

extern const dtype_info dtype_table[NEAP_DTYPE_COUNT];

static inline int dtype_size(neap_dtype dtype) {
  return dtype_table[dtype].size;
}

static inline bool dtype_is_float(neap_dtype dtype) {
  return dtype >= NEAP_FLOAT16;
}

static inline bool dtype_is_half(neap_dtype dtype) {
  return dtype == NEAP_FLOAT16 || dtype == NEAP_BFLOAT16;
}

static inline bool dtype_is_integer(neap_dtype dtype) {
  return dtype > NEAP_BOOL && dtype < NEAP_FLOAT16;
}

neap_dtype dtype_promote(neap_dtype a, neap_dtype b);
/* The narrowest float that NumPy would hold `dtype` in. */
neap_dtype dtype_as_float(neap_dtype dtype);
/* The type of an array, or the one that a number takes when alone. */
neap_dtype dtype_of_value(neap_value value);
/* The common type of arrays and numbers, where numbers give way to arrays of their kind. */
neap_dtype dtype_of_values(const neap_value *values, int count);

/* Puts a number's bits as a `dtype` in the low bytes of *bits, truncating any fraction. False if
 * it is out of an integer type's range. */
bool dtype_encode(neap_dtype dtype, neap_value number, uint64_t *bits);

#define NUMBER_TEXT_SIZE 32
/* For messages: the shortest text that reads back as `number`. Returns `text`. */
const char *number_text(neap_value number, char text[NUMBER_TEXT_SIZE]);

static inline neap_value value_array(const neap_array *array) {
  return (neap_value){.kind = NEAP_ARRAY, .array = array};
}

static inline neap_value value_boolean(bool boolean) {
  return (neap_value){.kind = NEAP_BOOLEAN, .boolean = boolean};
}

static inline neap_value value_integer(int64_t integer) {
  return (neap_value){.kind = NEAP_INTEGER, .integer = integer};
}

static inline neap_value value_real(double real) {
  return (neap_value){.kind = NEAP_REAL, .real = real};
}

/* The next two answer the commonest case in line. */
static inline neap_value dtype_decode(neap_dtype dtype, const void *data, size_t i) {
  return dtype == NEAP_FLOAT64 ? value_real(((const double *)data)[i])
                               : neap_decode(dtype, data, i);
}

/* False also for an array, and for a float on its way to an integer type. */
static inline bool dtype_encode_exactly(neap_dtype dtype, neap_value value, uint64_t *bits) {
  if (value.kind == NEAP_REAL && dtype == NEAP_FLOAT64)
    return memcpy(bits, &value.real, sizeof *bits);
  if (value.kind == NEAP_ARRAY || (value.kind == NEAP_REAL && dtype_is_integer(dtype)))
    return false;
  return dtype_encode(dtype, value, bits);
}

static inline double number_as_real(neap_value number) {
  if (number.kind == NEAP_REAL) return number.real;
  return number.kind == NEAP_INTEGER ? (double)number.integer : number.boolean;
}

#endif
