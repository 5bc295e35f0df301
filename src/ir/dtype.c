#include "ir/dtype.h"
#include "kernels/scalar.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "scalars travel in a word's low bytes");

const dtype_info dtype_table[NEAP_DTYPE_COUNT] = {
    [NEAP_BOOL] = {"bool", "uint8_t", 1, KIND_BOOL, 0, 1},
    [NEAP_INT8] = {"int8", "int8_t", 1, KIND_SIGNED, INT8_MIN, INT8_MAX},
    [NEAP_INT16] = {"int16", "int16_t", 2, KIND_SIGNED, INT16_MIN, INT16_MAX},
    [NEAP_INT32] = {"int32", "int32_t", 4, KIND_SIGNED, INT32_MIN, INT32_MAX},
    [NEAP_INT64] = {"int64", "int64_t", 8, KIND_SIGNED, INT64_MIN, INT64_MAX},
    [NEAP_UINT8] = {"uint8", "uint8_t", 1, KIND_UNSIGNED, 0, UINT8_MAX},
    [NEAP_UINT16] = {"uint16", "uint16_t", 2, KIND_UNSIGNED, 0, UINT16_MAX},
    [NEAP_UINT32] = {"uint32", "uint32_t", 4, KIND_UNSIGNED, 0, UINT32_MAX},
    [NEAP_UINT64] = {"uint64", "uint64_t", 8, KIND_UNSIGNED, 0, UINT64_MAX},
    [NEAP_FLOAT16] = {"float16", "uint16_t", 2, KIND_FLOAT, 0, 0},
    [NEAP_BFLOAT16] = {"bfloat16", "uint16_t", 2, KIND_FLOAT, 0, 0},
    [NEAP_FLOAT32] = {"float32", "float", 4, KIND_FLOAT, 0, 0},
    [NEAP_FLOAT64] = {"float64", "double", 8, KIND_FLOAT, 0, 0},
};

const char *neap_dtype_name(neap_dtype dtype) {
  return dtype >= 0 && dtype < NEAP_DTYPE_COUNT ? dtype_table[dtype].name : NULL;
}

size_t neap_dtype_size(neap_dtype dtype) {
  return neap_dtype_name(dtype) ? dtype_table[dtype].size : 0;
}

neap_dtype dtype_as_float(neap_dtype dtype) {
  if (dtype_is_float(dtype)) return dtype;
  int size = dtype_size(dtype);
  return size == 1 ? NEAP_FLOAT16 : size == 2 ? NEAP_FLOAT32 : NEAP_FLOAT64;
}

static neap_dtype wider(neap_dtype a, neap_dtype b) {
  return dtype_size(a) >= dtype_size(b) ? a : b;
}

neap_dtype dtype_promote(neap_dtype a, neap_dtype b) {
  if (a == b) return a;
  neap_dtype low = a < b ? a : b, high = a < b ? b : a;
  if (low == NEAP_BOOL) return high;
  if (dtype_is_half(low) && dtype_is_half(high)) return NEAP_FLOAT32;
  if (dtype_is_float(high)) return wider(high, dtype_as_float(low));
  if (dtype_table[low].kind == dtype_table[high].kind) return high;
  /* `low` is signed and `high` is not. */
  return high == NEAP_UINT64 ? NEAP_FLOAT64 : wider(low, NEAP_INT16 + (high - NEAP_UINT8));
}

neap_dtype dtype_of_value(neap_value value) {
  switch (value.kind) {
  case NEAP_ARRAY: return neap_dtype_of(value.array);
  case NEAP_BOOLEAN: return NEAP_BOOL;
  case NEAP_INTEGER: return NEAP_INT64;
  default: return NEAP_FLOAT64;
  }
}

neap_dtype dtype_of_values(const neap_value *values, int count) {
  neap_dtype arrays = NEAP_BOOL, numbers = NEAP_BOOL;
  for (int i = 0; i < count; i++) {
    neap_dtype *common = values[i].kind == NEAP_ARRAY ? &arrays : &numbers;
    *common = dtype_promote(*common, dtype_of_value(values[i]));
  }
  if (arrays == NEAP_BOOL) return numbers;
  return numbers == NEAP_FLOAT64 && !dtype_is_float(arrays) ? NEAP_FLOAT64 : arrays;
}

static uint64_t encode_float(neap_dtype dtype, double real) {
  switch (dtype) {
  case NEAP_FLOAT16: return float16_from_float(narrow_to_odd(real));
  case NEAP_BFLOAT16: return bfloat16_from_float(narrow_to_odd(real));
  case NEAP_FLOAT32: return float_bits((float)real);
  default: return double_bits(real);
  }
}

bool dtype_encode(neap_dtype dtype, neap_value number, uint64_t *bits) {
  const dtype_info *info = &dtype_table[dtype];
  if (number.kind == NEAP_INTEGER && info->kind == KIND_FLOAT && dtype != NEAP_FLOAT64)
    number.integer = (int64_t)integer_to_odd(number.integer);
  double real = number_as_real(number);
  if (info->kind == KIND_FLOAT || info->kind == KIND_BOOL) {
    *bits = info->kind == KIND_BOOL ? real != 0 : encode_float(dtype, real);
    return true;
  }
  if (number.kind == NEAP_INTEGER) {
    *bits = (uint64_t)number.integer;
    return info->size == 8 ||
           (number.integer >= info->lowest && number.integer <= (int64_t)info->highest);
  }
  real = trunc(real);
  if (!(real >= (double)info->lowest && real < (double)info->highest + 1)) return false;
  *bits = real < 0 ? (uint64_t)(int64_t)real : (uint64_t)real;
  return true;
}

#define DECODE_INTEGER(id, T, ...)                                                                 \
  case NEAP_##id: return value_integer((int64_t)((const T *)data)[i]);

neap_value neap_decode(neap_dtype dtype, const void *data, size_t i) {
  switch (dtype) {
    DTYPE_INTEGERS(DECODE_INTEGER, )
  case NEAP_FLOAT16: return value_real(float16_to_float(((const uint16_t *)data)[i]));
  case NEAP_BFLOAT16: return value_real(bfloat16_to_float(((const uint16_t *)data)[i]));
  case NEAP_FLOAT32: return value_real(((const float *)data)[i]);
  case NEAP_FLOAT64: return value_real(((const double *)data)[i]);
  default: return value_boolean(((const uint8_t *)data)[i] != 0);
  }
}

const char *number_text(neap_value number, char text[NUMBER_TEXT_SIZE]) {
  if (number.kind == NEAP_BOOLEAN) {
    snprintf(text, NUMBER_TEXT_SIZE, "%s", number.boolean ? "true" : "false");
  } else if (number.kind == NEAP_INTEGER) {
    snprintf(text, NUMBER_TEXT_SIZE, "%" PRId64, number.integer);
  } else {
    double real = isnan(number.real) ? fabs(number.real) : number.real;
    for (int digits = 14; digits <= 17; digits++) {
      snprintf(text, NUMBER_TEXT_SIZE, "%.*g", digits, real);
      if (strtod(text, NULL) == real) break;
    }
  }
  return text;
}
