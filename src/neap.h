/* neap: lazy NumPy-like arrays on a CUDA GPU or the CPU.
 *
 * Operations queue and return at once; the functions marked "waits" run what is queued.
 * C follows the conventions of the Lua side, so that one manual serves both: indices and axes
 * count from 1, negative ones from the end, and ranges include both ends.
 *
 * A context and its arrays belong to one thread at a time. A function that fails returns a
 * status, leaves its outputs alone, and puts the reason in neap_message(). Each array that a
 * function returns is a new handle, which the caller releases. */
#ifndef NEAP_H
#define NEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NEAP_API __attribute__((visibility("default")))
#define NEAP_VERSION "0.1.0"
#define NEAP_MAX_AXES 8

typedef struct neap_context neap_context;
typedef struct neap_array neap_array;
typedef struct neap_op neap_op;

typedef enum neap_status {
  NEAP_OK,
  NEAP_ERROR_ARGUMENT, /* the call was refused, and changed nothing */
  NEAP_ERROR_MEMORY,
  NEAP_ERROR_DEVICE, /* a GPU or a library is missing, or has failed */
  NEAP_ERROR_DATA,   /* queued work met a bad value; the message starts with where it was queued */
  NEAP_ERROR_INTERRUPTED /* by neap_interrupt */
} neap_status;

typedef enum neap_dtype {
  NEAP_DTYPE_DEFAULT = -1, /* wherever a type is an argument: let the operation choose */
  NEAP_BOOL,
  NEAP_INT8,
  NEAP_INT16,
  NEAP_INT32,
  NEAP_INT64,
  NEAP_UINT8,
  NEAP_UINT16,
  NEAP_UINT32,
  NEAP_UINT64,
  NEAP_FLOAT16,
  NEAP_BFLOAT16,
  NEAP_FLOAT32,
  NEAP_FLOAT64
} neap_dtype;
#define NEAP_DTYPE_COUNT 13

typedef enum neap_device {
  NEAP_DEVICE_DEFAULT,
  NEAP_CPU,
  NEAP_CUDA,
  NEAP_CPU_PINNED /* asks for page-locked memory; such an array reports NEAP_CPU */
} neap_device;

/* An operand: an array, or a plain number that adopts the type of the arrays beside it. */
typedef struct neap_value {
  enum neap_value_kind { NEAP_BOOLEAN, NEAP_INTEGER, NEAP_REAL, NEAP_ARRAY } kind;
  union {
    const neap_array *array;
    bool boolean;
    int64_t integer;
    double real;
  };
} neap_value;

/* What a new array is to be. */
typedef struct neap_spec {
  int ndim;
  int64_t shape[NEAP_MAX_AXES];
  neap_dtype dtype;
  neap_device device;
} neap_spec;

/* ---- Contexts ---- */

/* All zeros is the default. NEAP_DEVICE, NEAP_MEMORY_LIMIT and NEAP_CACHE_DIR fill in for NULL. */
typedef struct neap_options {
  const char *device;       /* "auto", "cpu", "cuda" or "cuda:N" */
  const char *memory_limit; /* for each device: bytes, or a number with K, M, G or T */
  const char *cache_dir;
  int threads;
  bool eager;           /* run each operation at once */
  unsigned lua_omit;    /* for neap_lua_open: what scripts are not to have; see neap_lua.h */
  uint64_t reserved[8]; /* zeros: later releases take their new options from here */
} neap_options;

/* Unless memory ran out, *context is set even on failure: read its message, then close it. */
NEAP_API neap_status neap_open(const neap_options *options, neap_context **context);
/* Drops queued work and frees every array of the context. Call neap_sync first to hear of errors.
 */
NEAP_API void neap_close(neap_context *context);
NEAP_API const char *neap_message(const neap_context *context);
/* NEAP_CPU or NEAP_CUDA. Under "auto", the first call looks for a GPU. */
NEAP_API neap_device neap_default_device(neap_context *context);
/* Runs all queued work that is still referenced, and waits for it. */
NEAP_API neap_status neap_sync(neap_context *context);
/* Waits, like neap_sync, but runs only what might report an error. For the end of a program. */
NEAP_API neap_status neap_finish(neap_context *context);

typedef struct neap_stats {
  uint64_t launches, copies, syncs, compiles, cache_hits, bytes_in_use, peak_bytes;
} neap_stats;
NEAP_API neap_stats neap_get_stats(const neap_context *context);

/* Between these two, the context keeps an account of what queued work becomes: its kernels, their
 * source lines and trip counts, and the reason for each cut. Both start what is queued, and calls
 * nest. The text lasts until the next neap_explain_end. */
NEAP_API neap_status neap_explain_begin(neap_context *context);
NEAP_API neap_status neap_explain_end(neap_context *context, const char **text);

/* How a garbage-collected host helps. Either function may be NULL; neither may longjmp. */
typedef struct neap_host {
  void *data;
  /* Says where the running operation was written. `file` need only last until the next call. */
  bool (*locate)(void *data, const char **file, int *line);
  /* Called before queued work runs, when releasing unreachable handles could save up to `bytes`
   * (1 MiB or more; SIZE_MAX once memory has run out). Returns whether it collected. */
  bool (*collect)(void *data, size_t bytes);
} neap_host;
NEAP_API void neap_set_host(neap_context *context, const neap_host *host);

/* ---- Types and handles ---- */

NEAP_API const char *neap_dtype_name(neap_dtype dtype);
NEAP_API size_t neap_dtype_size(neap_dtype dtype);

/* Drops one handle. Other views and queued work keep the memory. NULL is allowed. */
NEAP_API void neap_release(neap_array *x);
NEAP_API int neap_ndim(const neap_array *x);
NEAP_API const int64_t *neap_shape(const neap_array *x);
NEAP_API int64_t neap_size(const neap_array *x);
NEAP_API neap_dtype neap_dtype_of(const neap_array *x);
NEAP_API neap_device neap_device_of(const neap_array *x);

/* ---- Making arrays ---- */

NEAP_API neap_status neap_empty(neap_context *context, const neap_spec *spec, neap_array **out);
/* `fill` is a number, or an array that broadcasts to the shape; it gives the default type. */
NEAP_API neap_status neap_full(neap_context *context, const neap_spec *spec, neap_value fill,
                               neap_array **out);
/* Copies row-major elements of type spec->dtype from host memory. */
NEAP_API neap_status neap_from_data(neap_context *context, const neap_spec *spec, const void *data,
                                    neap_array **out);
/* Converts row-major numbers. The default type is the first of bool, int64 and float64 that holds
 * them all. A fraction is truncated for an integer type, but a value out of range is an error. */
NEAP_API neap_status neap_from_values(neap_context *context, const neap_spec *spec,
                                      const neap_value *values, neap_array **out);
/* These three take only the type and device from `spec`. The first two take numbers: neap_range
 * includes its last value, and neap_arange excludes `stop`. */
NEAP_API neap_status neap_range(neap_context *context, neap_value first, neap_value last,
                                neap_value step, const neap_spec *spec, neap_array **out);
NEAP_API neap_status neap_arange(neap_context *context, neap_value start, neap_value stop,
                                 neap_value step, const neap_spec *spec, neap_array **out);
/* The ends are numbers or 0-d arrays. */
NEAP_API neap_status neap_linspace(neap_context *context, neap_value start, neap_value stop,
                                   int64_t count, bool endpoint, const neap_spec *spec,
                                   neap_array **out);
NEAP_API neap_status neap_astype(const neap_array *x, neap_dtype dtype, neap_array **out);
NEAP_API neap_status neap_copy(const neap_array *x, neap_array **out);
NEAP_API neap_status neap_to(const neap_array *x, neap_device device, neap_array **out);

/* ---- Views ---- */

/* One extent may be -1. A view of a row-major contiguous array, else a copy. */
NEAP_API neap_status neap_reshape(const neap_array *x, int ndim, const int64_t *shape,
                                  neap_array **out);
/* `axes` lists all of x's axes in their new order; NULL reverses them. */
NEAP_API neap_status neap_transpose(const neap_array *x, int count, const int64_t *axes,
                                    neap_array **out);
NEAP_API neap_status neap_expand_dims(const neap_array *x, int64_t axis, neap_array **out);
NEAP_API neap_status neap_broadcast_to(const neap_array *x, int ndim, const int64_t *shape,
                                       neap_array **out);

/* ---- Indexing and stores ---- */

typedef struct neap_index {
  enum neap_index_kind {
    NEAP_INDEX_AT,    /* `first` alone; drops the axis */
    NEAP_INDEX_RANGE, /* `first` to `last` by `step` */
    NEAP_INDEX_ALL,
    NEAP_INDEX_NEW_AXIS,
    NEAP_INDEX_ELLIPSIS,
    NEAP_INDEX_ARRAY /* integers or a mask */
  } kind;
  int64_t first, last, step;
  const neap_array *array;
} neap_index;
#define NEAP_MAX_INDICES (2 * NEAP_MAX_AXES + 1)

/* A view (0-d if no axis remains), or a copy if an index is an array. A mask waits. */
NEAP_API neap_status neap_select(const neap_array *x, int count, const neap_index *indices,
                                 neap_array **out);
/* Stores into what the indices pick: all of x when there are none. */
NEAP_API neap_status neap_assign(const neap_array *x, int count, const neap_index *indices,
                                 neap_value value);
/* `base` is 1, or 0 for ids that count from 0 and are never negative. */
NEAP_API neap_status neap_gather(const neap_array *x, const neap_array *ids, int64_t axis, int base,
                                 neap_array **out);
NEAP_API neap_status neap_scatter_add(const neap_array *x, const neap_array *ids, neap_value value,
                                      int64_t axis, int base);
NEAP_API neap_status neap_copy2d(const neap_array *dst, int64_t dst_pitch, const neap_array *src,
                                 int64_t src_pitch, int64_t width, int64_t height);

/* ---- Elements ---- */

/* `index` has one entry for each axis. Both are fast enough to call in a loop over elements, and
 * only neap_get ever waits. A uint64 crosses as the int64 with the same bits. */
NEAP_API neap_status neap_get(const neap_array *x, const int64_t *index, neap_value *out);
NEAP_API neap_status neap_set(const neap_array *x, const int64_t *index, neap_value value);
/* Waits. Reads the element of an array that has just one. */
NEAP_API neap_status neap_item(const neap_array *x, neap_value *out);
/* Waits. Copies all the elements, row-major, to host memory. */
NEAP_API neap_status neap_read(const neap_array *x, void *data);
/* Element `i` (from 0) of what neap_read gave. */
NEAP_API neap_value neap_decode(neap_dtype dtype, const void *data, size_t i);

/* ---- Elementwise operations ---- */

/* Operations go by their names in Lua ("add", "floor_divide", "exp", "lt", "where"). Both look-ups
 * give NULL for no such thing. */
NEAP_API const neap_op *neap_op_named(const char *name);
NEAP_API const neap_op *neap_op_at(int position); /* from 0 */
NEAP_API const char *neap_op_name(const neap_op *op);
NEAP_API const char *neap_op_summary(const neap_op *op);
NEAP_API const char *neap_op_example(const neap_op *op); /* a line of Lua */
NEAP_API int neap_op_arity(const neap_op *op);
NEAP_API neap_status neap_apply(neap_context *context, const neap_op *op,
                                const neap_value *operands, neap_array **out);

/* ---- Reductions ---- */

typedef enum neap_reduction {
  NEAP_SUM,
  NEAP_MEAN,
  NEAP_MIN,
  NEAP_MAX,
  NEAP_ARGMIN,
  NEAP_ARGMAX,
  NEAP_COUNT_NONZERO,
  NEAP_ANY,
  NEAP_ALL,
  NEAP_PROD
} neap_reduction;

typedef struct neap_axes {
  int count; /* -1 for every axis */
  int64_t axis[NEAP_MAX_AXES];
  bool keepdims;
} neap_axes;

/* NULL `axes` reduces everything. `dtype` applies to sums, products and means. */
NEAP_API neap_status neap_reduce(neap_reduction reduction, const neap_array *x,
                                 const neap_axes *axes, neap_dtype dtype, neap_array **out);
/* Both give masks. Arrays of different shapes are never equal. */
NEAP_API neap_status neap_allclose(neap_context *context, neap_value a, neap_value b, double rtol,
                                   double atol, bool equal_nan, const neap_axes *axes,
                                   neap_array **out);
NEAP_API neap_status neap_array_equal(neap_context *context, neap_value a, neap_value b,
                                      bool equal_nan, const neap_axes *axes, neap_array **out);

/* ---- Random numbers ---- */

/* Plain data: {seed, 0} is a fresh generator, and each draw counts itself. */
typedef struct neap_generator {
  uint64_t seed, draws;
} neap_generator;

typedef enum neap_distribution {
  NEAP_RANDOM,   /* no parameters */
  NEAP_UNIFORM,  /* low, high */
  NEAP_NORMAL,   /* mean, standard deviation */
  NEAP_INTEGERS, /* low, high: both included */
  NEAP_POISSON   /* rate */
} neap_distribution;

/* The context's own generator, seeded by the system until the host overwrites it. */
NEAP_API neap_generator *neap_default_generator(neap_context *context);
/* With spec->ndim = -1, the parameters give the shape. */
NEAP_API neap_status neap_draw(neap_context *context, neap_generator *generator,
                               neap_distribution distribution, const neap_value *parameters,
                               const neap_spec *spec, neap_array **out);

/* ---- Linear algebra ---- */

NEAP_API neap_status neap_dot(const neap_array *a, const neap_array *b, neap_array **out);
NEAP_API neap_status neap_matmul(const neap_array *a, const neap_array *b, neap_array **out);
NEAP_API neap_status neap_outer(const neap_array *a, const neap_array *b, neap_array **out);

/* These take a matrix, or a stack of them on the last two axes, and mean what NumPy's do. Where
 * there are several results, `out` has room for them all, and gets them in NumPy's order. A matrix
 * that has no answer is a NEAP_ERROR_DATA when the work runs, and its results hold 0. */
NEAP_API neap_status neap_solve(const neap_array *a, const neap_array *b, neap_array **out);
NEAP_API neap_status neap_inv(const neap_array *a, neap_array **out);
NEAP_API neap_status neap_pinv(const neap_array *a, double rcond, bool hermitian, neap_array **out);
NEAP_API neap_status neap_det(const neap_array *a, neap_array **out);
NEAP_API neap_status neap_slogdet(const neap_array *a, neap_array *out[2]);
/* These three read one triangle. */
NEAP_API neap_status neap_cholesky(const neap_array *a, bool upper, neap_array **out);
NEAP_API neap_status neap_eigh(const neap_array *a, bool upper, neap_array *out[2]);
NEAP_API neap_status neap_eigvalsh(const neap_array *a, bool upper, neap_array **out);
/* At most one tolerance may be other than NULL. */
NEAP_API neap_status neap_matrix_rank(const neap_array *a, const double *tol, const double *rtol,
                                      bool hermitian, neap_array **out);

/* How much of the orthogonal factors to compute. With none, the one result is R, or the values. */
typedef enum neap_factors {
  NEAP_FACTORS_REDUCED,
  NEAP_FACTORS_FULL,
  NEAP_FACTORS_NONE
} neap_factors;
NEAP_API neap_status neap_qr(const neap_array *a, neap_factors factors, neap_array **out);
NEAP_API neap_status neap_svd(const neap_array *a, neap_factors factors, bool hermitian,
                              neap_array **out);

/* Which norm: NumPy's `ord`. All zeros is the default. */
typedef struct neap_order {
  enum neap_order_kind {
    NEAP_ORDER_DEFAULT,
    NEAP_ORDER_POWER,
    NEAP_ORDER_FROBENIUS,
    NEAP_ORDER_NUCLEAR
  } kind;
  double power;
} neap_order;
/* `axes` may be NULL. */
NEAP_API neap_status neap_norm(const neap_array *x, neap_order order, const neap_axes *axes,
                               neap_array **out);
NEAP_API neap_status neap_cond(const neap_array *a, neap_order order, neap_array **out);

typedef struct neap_fit {
  neap_array *solution, *residuals, *rank, *singular_values;
} neap_fit;
/* NULL `rcond` judges rank after scaling the columns to equal length. `a` may be a batch {k, m, n};
 * `b` and the results then have that leading axis too. */
NEAP_API neap_status neap_lstsq(const neap_array *a, const neap_array *b, const double *rcond,
                                neap_fit *out);

/* ---- Polynomials, from the highest power down ---- */

NEAP_API neap_status neap_vander(const neap_array *x, int64_t columns, bool increasing,
                                 neap_array **out);
NEAP_API neap_status neap_polyval(const neap_array *p, const neap_array *x, neap_array **out);

/* What follows the coefficients in neap_polyfit's `out`. */
typedef enum neap_polyfit_extras {
  NEAP_POLYFIT_PLAIN,
  NEAP_POLYFIT_FULL, /* the residuals, the rank and the singular values */
  NEAP_POLYFIT_COVARIANCE,
  NEAP_POLYFIT_UNSCALED_COVARIANCE
} neap_polyfit_extras;

/* All zeros, or NULL, is the default. */
typedef struct neap_polyfit_options {
  const neap_array *weights;
  const double *rcond;
  neap_polyfit_extras extras;
} neap_polyfit_options;
NEAP_API neap_status neap_polyfit(const neap_array *x, const neap_array *y, int64_t degree,
                                  const neap_polyfit_options *options, neap_array **out);

/* ---- Branching on the device ---- */

/* Until neap_when_end, stores take effect only if the one element of `condition` is non-zero, and
 * after neap_when_otherwise only if it is zero. Calls nest. Inside, a read is an error; outside, so
 * is any use of an array computed inside. */
NEAP_API neap_status neap_when_begin(neap_context *context, neap_value condition);
NEAP_API neap_status neap_when_otherwise(neap_context *context);
NEAP_API neap_status neap_when_end(neap_context *context);

#ifdef __cplusplus
}
#endif
#endif
