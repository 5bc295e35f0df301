/* neap: lazy NumPy-like arrays on a CUDA GPU or the CPU.
 *
 * Operations queue and return at once; the functions marked "waits" run what is queued.
 * C follows the conventions of the Lua side, so that one manual serves both: indices and axes
 * count from 1, negative ones from the end, and ranges include both ends.
 *
 * A context and its arrays belong to one thread at a time. A function that fails returns a
 * status, leaves its outputs alone, and puts the reason in neap_message(). Each array that a
 * function returns is a new handle, which the caller releases. A pointer may be NULL only where
 * that is said. */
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
  NEAP_ERROR_INTERRUPTED, /* by neap_interrupt */
  NEAP_ERROR_FILE /* a file could not be read or written, or is not in the expected format */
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
  NEAP_FLOAT64,
  NEAP_COMPLEX64, /* laid out as float _Complex: the real part, and then the imaginary */
  NEAP_COMPLEX128
} neap_dtype;
#define NEAP_DTYPE_COUNT 15

typedef enum neap_device {
  NEAP_DEVICE_DEFAULT,
  NEAP_CPU,
  NEAP_CUDA,
  NEAP_CPU_PINNED /* asks for page-locked memory; such an array reports NEAP_CPU */
} neap_device;

typedef enum neap_value_kind { NEAP_BOOLEAN, NEAP_INTEGER, NEAP_REAL, NEAP_ARRAY } neap_value_kind;

/* An operand: an array, or a plain number that adopts the type of the arrays beside it. */
typedef struct neap_value {
  neap_value_kind kind;
  union {
    const neap_array *array;
    bool boolean;
    int64_t integer;
    double real;
  };
} neap_value;

static inline neap_value neap_boolean_value(bool boolean) {
  neap_value value = {NEAP_BOOLEAN, {NULL}};
  value.boolean = boolean;
  return value;
}

static inline neap_value neap_integer_value(int64_t integer) {
  neap_value value = {NEAP_INTEGER, {NULL}};
  value.integer = integer;
  return value;
}

static inline neap_value neap_real_value(double real) {
  neap_value value = {NEAP_REAL, {NULL}};
  value.real = real;
  return value;
}

static inline neap_value neap_array_value(const neap_array *array) {
  neap_value value = {NEAP_ARRAY, {array}};
  return value;
}

/* What a new array is to be. Always give `dtype`, if only as NEAP_DTYPE_DEFAULT: 0 is NEAP_BOOL. */
typedef struct neap_spec {
  int ndim;
  int64_t shape[NEAP_MAX_AXES];
  neap_dtype dtype;
  neap_device device;
} neap_spec;

/* The NEAP_VERSION of the library that is running, which may be later than the header's. */
NEAP_API const char *neap_version(void);

/* ---- Contexts ---- */

/* All zeros, or NULL, is the default. The environment's NEAP_DEVICE, NEAP_MEMORY_LIMIT and
 * NEAP_CACHE_DIR fill in for texts that are NULL. */
typedef struct neap_options {
  const char *device;       /* "auto", "cpu", "cuda" or "cuda:N" */
  const char *memory_limit; /* for each device: bytes, or a number with K, M, G or T */
  const char *cache_dir;
  int threads;
  bool eager;           /* run each operation at once */
  unsigned lua_omit;    /* for neap_lua_open: what scripts are not to have; see neap_lua.h */
  uint64_t reserved[8]; /* zeros: later releases take their new options from here */
} neap_options;

/* Sets *context even on failure: read its message, then close it. It is NULL if memory ran out,
 * which the two functions below allow. */
NEAP_API neap_status neap_open(const neap_options *options, neap_context **context);
/* Drops queued work, and frees every array of the context. To hear of errors, sync first. */
NEAP_API void neap_close(neap_context *context);
/* Why the latest call that failed did so. The next call may overwrite the text. */
NEAP_API const char *neap_message(const neap_context *context);
/* NEAP_CPU or NEAP_CUDA. Under "auto", the first call looks for a GPU. */
NEAP_API neap_device neap_default_device(neap_context *context);
/* For processes that share a machine: gives the context GPU number `turn`, counting from 0 and
 * round again if there are fewer. Does nothing if the options named one as "cuda:N". Refused if the
 * context has begun its work on another. */
NEAP_API neap_status neap_choose_gpu(neap_context *context, int turn);
/* Runs all queued work that is still referenced, and waits for it. */
NEAP_API neap_status neap_sync(neap_context *context);
/* Waits, like neap_sync, but runs only what might report an error. For the end of a program. */
NEAP_API neap_status neap_finish(neap_context *context);

typedef struct neap_stats {
  uint64_t launches, copies, syncs, compiles, cache_hits, bytes_in_use, peak_bytes;
  uint64_t bytes_borrowed; /* wrapped with a `release`, and still held by an array */
  /* Runs of compiled Lua loops; of those and their parallel parts, the runs of native code; loops
   * whose iterations ran in parallel; and runs of the C compiler. */
  uint64_t compiled_runs, native_runs, parallel_runs, native_compiles;
  uint64_t reserved[4]; /* for later releases */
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
/* Copies `host`. NULL removes it. */
NEAP_API void neap_set_host(neap_context *context, const neap_host *host);

/* ---- Types and handles ---- */

NEAP_API const char *neap_dtype_name(neap_dtype dtype);
NEAP_API size_t neap_dtype_size(neap_dtype dtype);

/* The type that arrays of these types give together, in any order. NEAP_DTYPE_DEFAULT if there are
 * none, or one is no type. */
NEAP_API neap_dtype neap_result_type(size_t count, const neap_dtype *types);
/* The type that an array of `dtype` gives with a plain number. */
NEAP_API neap_dtype neap_result_type_with(neap_dtype dtype, neap_value number);

/* Drops one handle. Other views and queued work keep the memory. NULL is allowed. */
NEAP_API void neap_release(neap_array *x);
NEAP_API neap_context *neap_context_of(const neap_array *x);
NEAP_API int neap_ndim(const neap_array *x);
NEAP_API const int64_t *neap_shape(const neap_array *x);
NEAP_API int64_t neap_size(const neap_array *x);
NEAP_API size_t neap_nbytes(const neap_array *x); /* of its elements, as neap_read gives them */
NEAP_API neap_dtype neap_dtype_of(const neap_array *x);
NEAP_API neap_device neap_device_of(const neap_array *x);
/* A token that views of the same array share, and no other array has while one of them lasts. */
NEAP_API const void *neap_base(const neap_array *x);
/* Whether they have one shape, and the same element at each position. */
NEAP_API bool neap_is_same_view(const neap_array *a, const neap_array *b);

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
/* Gives the `count` numbers from position `first`, from 0. It must return, and not call neap. */
typedef void neap_reader(void *data, int64_t first, int64_t count, neap_value *values);
/* As neap_from_values, for numbers that are read a few at a time. `spec` must name a type. */
NEAP_API neap_status neap_from_reader(neap_context *context, const neap_spec *spec,
                                      neap_reader *read, void *data, neap_array **out);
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
/* Integers, by default int64, that start at `first` and grow by steps[i] along axis i + 1. They
 * need no memory where work on arrays of their shape uses them. */
NEAP_API neap_status neap_ramp(neap_context *context, const neap_spec *spec, int64_t first,
                               const int64_t *steps, neap_array **out);
NEAP_API neap_status neap_astype(const neap_array *x, neap_dtype dtype, neap_array **out);
NEAP_API neap_status neap_copy(const neap_array *x, neap_array **out);
NEAP_API neap_status neap_to(const neap_array *x, neap_device device, neap_array **out);

/* The parts broadcast. `spec` may be NULL, and gives only the type, and the device of numbers. */
NEAP_API neap_status neap_complex(neap_context *context, neap_value real, neap_value imaginary,
                                  const neap_spec *spec, neap_array **out);

/* ---- Views ---- */

/* The parts of a complex array. Those of any other are itself, and read-only zeros. */
NEAP_API neap_status neap_real(const neap_array *z, neap_array **out);
NEAP_API neap_status neap_imag(const neap_array *z, neap_array **out);

/* One extent may be -1. A view of a row-major contiguous array, else a copy. */
NEAP_API neap_status neap_reshape(const neap_array *x, int ndim, const int64_t *shape,
                                  neap_array **out);
/* `axes` lists all of x's axes in their new order; NULL reverses them. */
NEAP_API neap_status neap_transpose(const neap_array *x, int count, const int64_t *axes,
                                    neap_array **out);
NEAP_API neap_status neap_expand_dims(const neap_array *x, int64_t axis, neap_array **out);
NEAP_API neap_status neap_broadcast_to(const neap_array *x, int ndim, const int64_t *shape,
                                       neap_array **out);
/* A view without the two axes, and with their diagonal as its last. A positive `offset` moves along
 * `axis2`, and a negative one along `axis1`. */
NEAP_API neap_status neap_diagonal(const neap_array *x, int64_t offset, int64_t axis1,
                                   int64_t axis2, neap_array **out);
/* A read-only view of each run of `length` elements along an axis. That axis picks the run, and a
 * new last one moves within it. */
NEAP_API neap_status neap_sliding_window(const neap_array *x, int64_t axis, int64_t length,
                                         neap_array **out);

/* ---- Joining and rolling ---- */

/* Both copy the arrays, in order, into a new one: along an axis that they have, or a new axis. */
NEAP_API neap_status neap_concatenate(neap_context *context, size_t count,
                                      const neap_array *const *arrays, int64_t axis,
                                      neap_dtype dtype, neap_array **out);
NEAP_API neap_status neap_stack(neap_context *context, size_t count,
                                const neap_array *const *arrays, int64_t axis, neap_dtype dtype,
                                neap_array **out);

/* A copy whose elements have moved shifts[i] places along axes[i], or in row-major order if `axes`
 * is NULL. What leaves at one end enters at the other. */
NEAP_API neap_status neap_roll(const neap_array *x, int count, const int64_t *shifts,
                               const int64_t *axes, neap_array **out);

/* ---- Indexing and stores ---- */

typedef enum neap_index_kind {
  NEAP_INDEX_AT,    /* `first` alone; drops the axis */
  NEAP_INDEX_RANGE, /* `first` to `last` by `step` */
  NEAP_INDEX_ALL,
  NEAP_INDEX_NEW_AXIS,
  NEAP_INDEX_ELLIPSIS,
  NEAP_INDEX_ARRAY /* integers or a mask */
} neap_index_kind;

typedef struct neap_index {
  neap_index_kind kind;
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
/* `ids` has as many axes as `x`, and the two broadcast on all but `axis`. */
NEAP_API neap_status neap_take_along_axis(const neap_array *x, const neap_array *ids, int64_t axis,
                                          neap_array **out);
NEAP_API neap_status neap_copy2d(const neap_array *dst, int64_t dst_pitch, const neap_array *src,
                                 int64_t src_pitch, int64_t width, int64_t height);

/* ---- Elements ---- */

/* `index` has one entry for each axis. Both are fast enough to call in a loop over elements, and
 * only neap_get ever waits. A uint64 crosses as the int64 with the same bits. A neap_value
 * holds no complex number: read those through neap_real and neap_imag, or with neap_read. */
NEAP_API neap_status neap_get(const neap_array *x, const int64_t *index, neap_value *out);
NEAP_API neap_status neap_set(const neap_array *x, const int64_t *index, neap_value value);
/* Waits. Reads the element of an array that has just one. */
NEAP_API neap_status neap_item(const neap_array *x, neap_value *out);
/* Waits. Copies all the elements, row-major, to host memory. */
NEAP_API neap_status neap_read(const neap_array *x, void *data);
/* Element `i` (from 0) of what neap_read gave. Each part of a complex one counts as an element. */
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
/* Takes as many operands as the arity. A NULL `op` is refused. */
NEAP_API neap_status neap_apply(neap_context *context, const neap_op *op,
                                const neap_value *operands, neap_array **out);
/* The same, computed in `dtype` and giving that, as with NumPy's `dtype`. "power" is exact in an
 * integer type. It refuses a type that the operation cannot give, or an operand of a higher kind.
 */
NEAP_API neap_status neap_apply_as(neap_context *context, const neap_op *op,
                                   const neap_value *operands, neap_dtype dtype, neap_array **out);
/* What neap_apply and neap_item would give on the CPU, but worked out at once. An operand may also
 * be an array of one element: that is read, and only then does this wait. */
NEAP_API neap_status neap_apply_number(neap_context *context, const neap_op *op,
                                       const neap_value *operands, neap_value *out);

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

typedef struct neap_variance_options {
  double ddof;      /* the sum of squares is divided by the count less this */
  bool root;        /* for the standard deviation */
  bool skip_nan;    /* NaN is no element */
  neap_dtype dtype; /* a float type, or NEAP_DTYPE_DEFAULT for that of the mean */
} neap_variance_options;

NEAP_API neap_status neap_variance(const neap_array *x, const neap_axes *axes,
                                   neap_variance_options options, neap_array **out);
/* Both give masks. Arrays of different shapes are never equal. */
NEAP_API neap_status neap_allclose(neap_context *context, neap_value a, neap_value b, double rtol,
                                   double atol, bool equal_nan, const neap_axes *axes,
                                   neap_array **out);
NEAP_API neap_status neap_array_equal(neap_context *context, neap_value a, neap_value b,
                                      bool equal_nan, const neap_axes *axes, neap_array **out);

/* ---- Running totals ---- */

/* NULL `axis` runs over all the elements in row-major order, and gives a vector. The default type
 * is that of a sum. With `include_initial`, the result starts with the total of nothing. */
NEAP_API neap_status neap_cumsum(const neap_array *x, const int64_t *axis, neap_dtype dtype,
                                 bool include_initial, neap_array **out);
NEAP_API neap_status neap_cumprod(const neap_array *x, const int64_t *axis, neap_dtype dtype,
                                  bool include_initial, neap_array **out);

/* ---- Sorting and searching ---- */

/* Both are stable. NaN comes last in either direction, and -0 equals 0. */
NEAP_API neap_status neap_sort(const neap_array *x, int64_t axis, bool descending,
                               neap_array **out);
NEAP_API neap_status neap_argsort(const neap_array *x, int64_t axis, bool descending,
                                  neap_array **out);
/* The position at which each value would enter an ascending vector: before its equals, or with
 * `right` after them. `sorter` is NULL, or the positions that put the vector in order. */
NEAP_API neap_status neap_searchsorted(const neap_array *sorted, const neap_array *values,
                                       bool right, const neap_array *sorter, neap_array **out);
/* Of real vectors. Result i, from 0, is the sum of taps[j] * signal[i + j - lead] over the j at
 * which both exist; there must be one for each of the `count` results. */
NEAP_API neap_status neap_correlate(const neap_array *signal, const neap_array *taps, int64_t lead,
                                    int64_t count, neap_array **out);
/* Waits. Gives the indices of the non-zero elements, in one vector for each axis of `x`. */
NEAP_API neap_status neap_nonzero(const neap_array *x, neap_array **out);

typedef enum neap_requirement {
  NEAP_REQUIRE_ASCENDING,  /* a vector that never falls, and holds no NaN */
  NEAP_REQUIRE_FRACTIONS,  /* from 0 to 1 */
  NEAP_REQUIRE_FOUND,      /* the extremes of a search that skips NaN: none is NaN */
  NEAP_REQUIRE_SHAPES,     /* of gamma distributions: finite, and not negative */
  NEAP_REQUIRE_TRIALS,     /* whole numbers from 0 to 9e15 */
  NEAP_REQUIRE_REMAINDERS, /* sums of all probabilities but the last: at most 1 */
  NEAP_REQUIRE_COVARIANCE  /* marks of what makes a matrix no covariance: all are 0 */
} neap_requirement;
/* Queues a check of the values, whose failure is a NEAP_ERROR_DATA when the work runs. The message
 * starts with `operation_name`, which must outlive the context. */
NEAP_API neap_status neap_require(const neap_array *x, neap_requirement requirement,
                                  const char *operation_name);
/* Whether `x` is a vector that the host can see to ascend. It never waits for a GPU, so false
 * tells nothing. True is remembered until the array is written. */
NEAP_API neap_status neap_is_seen_to_ascend(const neap_array *x, bool *out);

/* ---- Counting ---- */

/* Element k of the result counts the value k, or sums its weights if those are not NULL. A value
 * outside 1 to `length` is a NEAP_ERROR_DATA when the work runs, and is counted nowhere. */
NEAP_API neap_status neap_bincount(const neap_array *x, const neap_array *weights, int64_t length,
                                   neap_array **out);

typedef struct neap_bins {
  const neap_array *edges; /* or NULL, for `count` equal bins */
  int64_t count;
  const double *range; /* the first and the last edge; or NULL, for the extremes of the data */
} neap_bins;
/* Gives the counts and the edges. A bin holds its lower edge, and the last its upper edge too.
 * `weights` may be NULL. */
NEAP_API neap_status neap_histogram(const neap_array *x, const neap_bins *bins,
                                    const neap_array *weights, bool density, neap_array *out[2]);
/* The edges alone. */
NEAP_API neap_status neap_histogram_bin_edges(const neap_array *x, const neap_bins *bins,
                                              neap_array **out);

/* ---- Random numbers ---- */

/* Plain data: {seed, 0} is a fresh generator, and each draw counts itself. */
typedef struct neap_generator {
  uint64_t seed, draws;
} neap_generator;

typedef enum neap_distribution {
  NEAP_RANDOM,            /* no parameters */
  NEAP_UNIFORM,           /* low, high */
  NEAP_NORMAL,            /* mean, standard deviation */
  NEAP_INTEGERS,          /* low, high: both included */
  NEAP_POISSON,           /* rate */
  NEAP_STANDARD_NORMAL,   /* no parameters */
  NEAP_LOGNORMAL,         /* the logarithm's mean and standard deviation */
  NEAP_EXPONENTIAL,       /* scale */
  NEAP_GAMMA,             /* shape, scale */
  NEAP_BETA,              /* a, b */
  NEAP_CHISQUARE,         /* degrees of freedom */
  NEAP_STANDARD_T,        /* degrees of freedom */
  NEAP_BERNOULLI,         /* probability; gives a mask by default */
  NEAP_BINOMIAL,          /* trials, probability */
  NEAP_GEOMETRIC,         /* probability; counts trials, the success included */
  NEAP_NEGATIVE_BINOMIAL, /* successes, probability; counts failures */
  NEAP_LAPLACE,           /* location, scale */
  NEAP_LOGISTIC,          /* location, scale */
  NEAP_STANDARD_CAUCHY,   /* no parameters */
  NEAP_WEIBULL,           /* shape */
  NEAP_PARETO,            /* shape; from 0 up, as Lomax's */
  NEAP_TRIANGULAR         /* left, mode, right */
} neap_distribution;

/* The context's own generator, seeded by the system until the host overwrites it. */
NEAP_API neap_generator *neap_default_generator(neap_context *context);
/* With spec->ndim = -1, the parameters give the shape. */
NEAP_API neap_status neap_draw(neap_context *context, neap_generator *generator,
                               neap_distribution distribution, const neap_value *parameters,
                               const neap_spec *spec, neap_array **out);
/* What neap_draw with no shape and neap_item would give, but with no wait. The parameters are
 * numbers. */
NEAP_API neap_status neap_draw_number(neap_context *context, neap_generator *generator,
                                      neap_distribution distribution, const neap_value *parameters,
                                      neap_value *out);
/* The rows `first` to `last` of what neap_draw would give for a taller array. The shape and the
 * parameters are those of these rows. A draw with no axes is the same for any rows. */
NEAP_API neap_status neap_draw_rows(neap_context *context, neap_generator *generator, int64_t first,
                                    int64_t last, neap_distribution distribution,
                                    const neap_value *parameters, const neap_spec *spec,
                                    neap_array **out);

/* Writes the generator as one line of ASCII, which every later release can restore. The manual's
 * page on random numbers gives the format. */
#define NEAP_GENERATOR_STATE_SIZE 128
NEAP_API void neap_generator_get_state(const neap_generator *generator,
                                       char state[NEAP_GENERATOR_STATE_SIZE]);
/* Refuses a damaged state, or one of a later format. White space around it is ignored. */
NEAP_API neap_status neap_generator_set_state(neap_context *context, neap_generator *generator,
                                              const char *state, size_t length);

/* Each of the four functions below counts as one draw, unless it is refused. */

/* What to choose from, or to permute. */
typedef struct neap_population {
  const neap_array *array; /* its slices along `axis`; or NULL for the integers 1 to `count` */
  int64_t axis, count;
  neap_device device; /* of those integers; by default, that of any probabilities */
} neap_population;

/* The picks have `shape`, which takes the place of the population's axis. `probabilities` is a
 * vector that sums to 1, or NULL for equal ones. */
NEAP_API neap_status neap_choice(neap_context *context, neap_generator *generator,
                                 const neap_population *population, int ndim, const int64_t *shape,
                                 bool replace, const neap_array *probabilities, neap_array **out);
NEAP_API neap_status neap_permutation(neap_context *context, neap_generator *generator,
                                      const neap_population *population, neap_array **out);
/* Stores into x what neap_permutation would give. */
NEAP_API neap_status neap_shuffle(neap_generator *generator, const neap_array *x, int64_t axis);

/* Sobol' points in [0, 1), skipping the first `offset`. The shape is {points} or {points,
 * dimensions}, with up to 20,000 dimensions. With `scramble`, the generator picks a linear scramble
 * and a digital shift. Needs the cuRAND library, though no GPU: NEAP_ERROR_DEVICE without it. */
NEAP_API neap_status neap_sobol(neap_context *context, neap_generator *generator,
                                const neap_spec *spec, int64_t offset, bool scramble,
                                neap_array **out);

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
/* Both give complex results, and run on the CPU wherever `a` is. */
NEAP_API neap_status neap_eig(const neap_array *a, neap_array *out[2]);
NEAP_API neap_status neap_eigvals(const neap_array *a, neap_array **out);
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

typedef enum neap_norm_kind {
  NEAP_NORM_DEFAULT,
  NEAP_NORM_POWER,
  NEAP_NORM_FROBENIUS,
  NEAP_NORM_NUCLEAR
} neap_norm_kind;

/* Which norm: NumPy's `ord`. All zeros is the default. */
typedef struct neap_norm_order {
  neap_norm_kind kind;
  double power;
} neap_norm_order;
/* `axes` may be NULL. */
NEAP_API neap_status neap_norm(const neap_array *x, neap_norm_order order, const neap_axes *axes,
                               neap_array **out);
NEAP_API neap_status neap_cond(const neap_array *a, neap_norm_order order, neap_array **out);

typedef struct neap_fit {
  neap_array *solution, *residuals, *rank, *singular_values;
} neap_fit;
/* NULL `rcond` judges rank after scaling the columns to equal length. `a` may be a batch {k, m, n};
 * `b` and the results then have that leading axis too. */
NEAP_API neap_status neap_lstsq(const neap_array *a, const neap_array *b, const double *rcond,
                                neap_fit *out);

/* ---- Sparse matrices, by compressed rows ---- */

/* Where a matrix has entries. Its row i has those from starts[i] up to, but without, starts[i + 1],
 * so `starts` rises from 1 to the count of entries plus 1. Entry k is in columns[k], from 1 to
 * `width`. A row must not name a column twice.
 *
 * Gives a read-only copy of each vector, which counts from 0, and is only for neap_csr_matmul.
 * `dtype` is int32 or int64; by default, the first that fits. A number that breaks the rules is a
 * NEAP_ERROR_DATA when the work runs. It is refused inside a branch. */
NEAP_API neap_status neap_csr_pattern(const neap_array *starts, const neap_array *columns,
                                      int64_t width, neap_dtype dtype, neap_array *out[2]);

typedef struct neap_csr {
  const neap_array *values;           /* a vector, with an element for each entry */
  const neap_array *starts, *columns; /* from neap_csr_pattern; any others are refused */
  int64_t width;
} neap_csr;
/* `x` is a vector or a matrix. The result has the same bits on every run. */
NEAP_API neap_status neap_csr_matmul(const neap_csr *a, const neap_array *x, neap_array **out);

/* ---- Fourier transforms ---- */

/* NumPy's fftn, ifftn, rfftn and irfftn. */
typedef enum neap_fft_kind { NEAP_FFT, NEAP_IFFT, NEAP_RFFT, NEAP_IRFFT } neap_fft_kind;

/* Which direction is divided by the length; or both, by its root. */
typedef enum neap_fft_norm { NEAP_FFT_BACKWARD, NEAP_FFT_ORTHO, NEAP_FFT_FORWARD } neap_fft_norm;

/* Transforms along `count` different axes, of which a real transform halves the last. Unless
 * `lengths` is NULL, each axis is first cut or padded with zeros to its own; for NEAP_IRFFT those
 * are the result's. */
NEAP_API neap_status neap_fft(const neap_array *x, neap_fft_kind kind, int count,
                              const int64_t *axes, const int64_t *lengths, neap_fft_norm norm,
                              neap_array **out);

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
/* Gives a way to tell that a call comes from one of the host's finalizers, which is outside the
 * branches that it has interrupted. It is asked with neap_host.data, and only inside a branch. */
NEAP_API void neap_set_finalizer_test(neap_context *context, bool (*in_finalizer)(void *data));

/* ---- Loading .npy, .npz and .safetensors files ---- */

/* Loads the array of a .npy file, with NULL for `name`, or one array of the other formats, without
 * reading the rest. The contents tell the format. The file is done with on return. */
NEAP_API neap_status neap_load(neap_context *context, const char *path, const char *name,
                               neap_device device, neap_array **out);

typedef struct neap_file neap_file;

typedef struct neap_metadata {
  const char *key, *value;
} neap_metadata;

/* The same in steps, to see what a file holds or to load many arrays. Its texts last until it is
 * closed, which may come after neap_close. Closing NULL is allowed. */
NEAP_API neap_status neap_file_open(neap_context *context, const char *path, neap_file **out);
NEAP_API void neap_file_close(neap_file *file);
/* The names, in strcmp's order. NULL for a .npy file, whose one array has none. */
NEAP_API const char *const *neap_file_names(const neap_file *file, size_t *count);
/* Only a .safetensors file has any. */
NEAP_API const neap_metadata *neap_file_metadata(const neap_file *file, size_t *count);
/* Gives an array's shape and type, or the reason why it cannot be loaded. */
NEAP_API neap_status neap_file_describe(neap_file *file, const char *name, neap_spec *out);
NEAP_API neap_status neap_file_load(neap_file *file, const char *name, neap_device device,
                                    neap_array **out);
/* Reads only the rows `first` to `last`: none if `last` is `first` - 1. Not for a .npz file. */
NEAP_API neap_status neap_file_load_rows(neap_file *file, const char *name, int64_t first,
                                         int64_t last, neap_device device, neap_array **out);

/* ---- Saving them ---- */

/* Both wait as neap_sync does before they touch the file, which is whole and on the disk when they
 * return. If they fail, a file that was there is as it was. This one writes .npy. */
NEAP_API neap_status neap_save(const char *path, const neap_array *x);

typedef struct neap_named_array {
  const char *name; /* in UTF-8 */
  const neap_array *array;
} neap_named_array;

/* All zeros, or NULL, is the default. */
typedef struct neap_save_options {
  bool compress;                 /* for .npz */
  const neap_metadata *metadata; /* for .safetensors */
  size_t metadata_count;
} neap_save_options;

/* Writes .safetensors if the path ends so, and otherwise .npz. The order given does not matter. */
NEAP_API neap_status neap_save_named(neap_context *context, const char *path, size_t count,
                                     const neap_named_array *arrays,
                                     const neap_save_options *options);

/* Writes any other file in the same way: whole, or not at all. It waits for no array. */
NEAP_API neap_status neap_save_bytes(neap_context *context, const char *path, const void *data,
                                     size_t bytes);

typedef struct neap_writer neap_writer;

/* neap_save in steps, for an array that is never in one place. `spec` gives its type and shape. */
NEAP_API neap_status neap_writer_open(neap_context *context, const char *path,
                                      const neap_spec *spec, neap_writer **out);
/* Waits, and writes the next rows. After a failure to write, the writer can only be closed. */
NEAP_API neap_status neap_writer_append(neap_writer *writer, const neap_array *rows);
/* Puts the file in place. Refused until all the rows have come. */
NEAP_API neap_status neap_writer_commit(neap_writer *writer);
/* Unless it was committed, a file that was there is as it was. It may come after neap_close, and
 * NULL is allowed. */
NEAP_API void neap_writer_close(neap_writer *writer);

/* ---- Tables of numbers as text ----
 *
 * The options mean what they do in Lua, and the manual's page on tables has the rules. No locale
 * affects any of this. */

typedef struct neap_column {
  const char *name; /* in the header; or NULL, to go by */
  int64_t position; /* from 1, or negative from the end */
} neap_column;

/* Beside these, a header may be given as its line, from 1. */
enum { NEAP_HEADER_DETECT = 0, NEAP_HEADER_NONE = -1, NEAP_HEADER_PRESENT = -2 };

/* All zeros, or NULL, is the default, which is to find out from the text. */
typedef struct neap_loadtxt_options {
  const char *delimiter; /* " " is any run of spaces and tabs */
  const char *decimal, *thousands;
  const char *comments, *quotechar; /* "" for none */
  const char *encoding;             /* as iconv names it; a byte-order mark overrides it */
  int64_t header;
  int64_t skiprows;
  const int64_t *max_rows, *skip_footer;
  const neap_column *usecols;
  size_t usecols_count;
  const char *const *missing_values;
  size_t missing_values_count;
  const neap_value *filling_values; /* one number */
  bool ragged, unpack;
  int64_t ndmin;
} neap_loadtxt_options;

typedef struct neap_table {
  neap_array *values;
  char **names; /* of the columns that were read, with NULL after the last; NULL without a header */
} neap_table;

/* Both take only the type and device from `spec`, which may be NULL. Text that is malformed or
 * could be read in two ways is a NEAP_ERROR_FILE. */
NEAP_API neap_status neap_loadtxt(neap_context *context, const char *path, const neap_spec *spec,
                                  const neap_loadtxt_options *options, neap_table *out);
/* The same for a file's bytes in memory, which need no NUL at their end. */
NEAP_API neap_status neap_loadtxt_buffer(neap_context *context, const void *data, size_t bytes,
                                         const neap_spec *spec, const neap_loadtxt_options *options,
                                         neap_table *out);
/* Releases both members, and sets them to NULL. To keep the array, first set `values` to NULL. */
NEAP_API void neap_table_release(neap_table *table);

/* All zeros, or NULL, is the default. */
typedef struct neap_savetxt_options {
  const char *const *fmt; /* one conversion of printf for all the columns, or one for each */
  size_t fmt_count;
  const char *delimiter, *newline, *decimal;
  const char *const *names; /* a row of names, one for each column */
  size_t names_count;
  const char *header, *footer; /* free text, with `comments` before each line */
  const char *comments;
} neap_savetxt_options;

/* Waits. Writes a matrix, or a vector as a column. A failure leaves an old file as it was. */
NEAP_API neap_status neap_savetxt(const char *path, const neap_array *x,
                                  const neap_savetxt_options *options);

/* ---- Tables of named columns: numbers, text and dates ---- */

typedef enum neap_csv_kind {
  NEAP_CSV_NUMBERS,
  NEAP_CSV_TEXT,
  NEAP_CSV_DATES, /* seconds since 1970 UTC */
  NEAP_CSV_TIMES  /* seconds since midnight; read only if asked for, and written as numbers */
} neap_csv_kind;

typedef struct neap_csv_column {
  const char *name;
  neap_csv_kind kind;
  neap_array *values;         /* a vector, unless it is text */
  const char *const *strings; /* if it is: one for each row, in UTF-8 */
} neap_csv_column;

typedef struct neap_csv {
  neap_csv_column *columns;
  size_t count;
  int64_t rows;
} neap_csv;

typedef struct neap_csv_type {
  neap_column column; /* all zeros for every column */
  neap_csv_kind kind;
  neap_dtype dtype; /* of numbers */
} neap_csv_type;

/* All zeros, or NULL, is the default. */
typedef struct neap_read_csv_options {
  neap_loadtxt_options table; /* but for `unpack` and `ndmin` */
  const neap_csv_type *types; /* of the columns whose type is not to be found out */
  size_t types_count;
  const char *date_order; /* "dmy", "mdy" or "ymd" */
  int64_t first_year;     /* of the hundred that a year of two digits can mean */
} neap_read_csv_options;

/* As neap_loadtxt and neap_loadtxt_buffer. A type in `spec` is that of the columns of numbers. */
NEAP_API neap_status neap_read_csv(neap_context *context, const char *path, const neap_spec *spec,
                                   const neap_read_csv_options *options, neap_csv *out);
NEAP_API neap_status neap_read_csv_buffer(neap_context *context, const void *data, size_t bytes,
                                          const neap_spec *spec,
                                          const neap_read_csv_options *options, neap_csv *out);
/* Releases all that one of those gave. To keep an array, first set its `values` to NULL. */
NEAP_API void neap_csv_release(neap_csv *csv);

/* All zeros, or NULL, is the default. */
typedef struct neap_write_csv_options {
  const char *delimiter, *newline, *decimal;
  bool bom;      /* starts the file with a byte-order mark */
  bool verbatim; /* puts no apostrophe before text that a spreadsheet would change */
} neap_write_csv_options;

/* Waits. A failure leaves an old file as it was. */
NEAP_API neap_status neap_write_csv(neap_context *context, const char *path, const neap_csv *csv,
                                    const neap_write_csv_options *options);

/* ---- Interrupting ---- */

/* Asks the context to stop running or waiting. Alone of these functions, it may be called from any
 * thread, and from a signal handler. The call that is running queued work or waiting for it, or
 * else the next operation, returns NEAP_ERROR_INTERRUPTED, which uses up the request.
 *
 * Nothing is lost: work that had not finished stays queued, and a GPU goes on with what it was
 * given. Only a compile, a library call or a store in place on the CPU must finish first. */
NEAP_API void neap_interrupt(neap_context *context);
/* Withdraws a request that no call has used up. Returns whether there was one. */
NEAP_API bool neap_clear_interrupt(neap_context *context);

/* ---- Progress ---- */

/* Names the point that the queue has reached. Marks never decrease, and cost nothing. */
NEAP_API uint64_t neap_mark(const neap_context *context);
/* All that was queued before a mark has finished once this is at least that mark. It neither waits
 * nor starts work. It asks the GPU's driver, so call it only a few times a second. */
NEAP_API uint64_t neap_finished_mark(neap_context *context);
/* For a function that has made `x` by several calls since `mark`. If one of them fails, or one of
 * their stores into it cannot run, `x` then says so, as any result would, and is not left half
 * made. */
NEAP_API void neap_seal(const neap_array *x, uint64_t mark);
/* For such a function whose result would be too large. Returns NEAP_ERROR_MEMORY, with the usual
 * message: that `bytes` were asked for, and how many are free on x's device. */
NEAP_API neap_status neap_refuse_bytes(const neap_array *x, double bytes);

/* ---- Errors of queued work ----
 *
 * A read of an array that holds a failed result, or one computed from that, returns its
 * NEAP_ERROR_DATA every time. neap_sync and neap_finish return those that nothing has yet. */

/* Returns the errors of work queued since `mark` that nothing has returned yet: for a `task` other
 * than 0, only those of that task. It waits only if such work can fail, and inside a branch it does
 * nothing. */
NEAP_API neap_status neap_check(neap_context *context, uint64_t mark, uint32_t task);
/* Names what queues work from now on, such as a coroutine. */
NEAP_API void neap_set_task(neap_context *context, uint32_t task);
/* Whether an operation looks at those of its operands whose values are on the host, and itself
 * returns the error that they would cause. That costs a pass over them, and is off at first. */
NEAP_API void neap_set_prechecks(neap_context *context, bool on);

/* ---- Reports ---- */

/* Between these two, the context counts time, launches, syncs and compiles for each source line
 * that neap_host.locate names. Both wait for queued work, and they do not nest. The text lasts
 * until the next neap_profile_end, which sets it even where it returns a failure of queued work,
 * unless memory has run out. */
NEAP_API neap_status neap_profile_begin(neap_context *context);
NEAP_API neap_status neap_profile_end(neap_context *context, const char **text);

/* Says what was found: the version, the CPU, the GPU or why there is none, the libraries and the
 * cache. It opens all of them to find out. The text lasts until the next call. */
NEAP_API neap_status neap_info(neap_context *context, const char **text);

/* ---- Sharing memory ----
 *
 * The host and neap take turns. A hand-over gives the host all shared memory, to read and write,
 * until its next call that uses an array over it. neap_sync and neap_finish hand over. So does
 * neap_hand_to_stream, for GPU memory and the work on one stream. At any other time, queued work
 * may have yet to read or write that memory. */

/* A CUstream or a cudaStream_t of the context's GPU. */
typedef struct CUstream_st *neap_stream;

/* All zeros, or NULL, is the default. */
typedef struct neap_wrap_options {
  const int64_t *strides; /* in elements, and of either sign; row-major by default */
  bool read_only;
  /* Called once, with `owner`, when neap has finished with the memory and all stores have reached
   * it: at the latest in the first neap_sync after the last array over it has gone, or in
   * neap_close. It must not call neap. */
  void (*release)(void *owner);
  void *owner;
} neap_wrap_options;

/* Makes an array over the host's memory, with no copy. `data` is its first element, aligned to the
 * type's size, and `spec` must name the type and the device. A bool is 0 or 1. An array whose
 * elements may overlap each other is read-only. After a failure, `release` is never called.
 *
 * Arrays over the same elements are views of each other. Unless all are read-only, they must have
 * one type, and none may start below the first that was shared. */
NEAP_API neap_status neap_wrap(neap_context *context, const neap_spec *spec, void *data,
                               const neap_wrap_options *options, neap_array **out);

/* Shares x's memory, hands over, and gives the address of its first element (NULL if it has none),
 * which holds for as long as `x` does. It waits, unless `x` is on the GPU and `stream` is not NULL:
 * then it hands over to that stream. */
NEAP_API neap_status neap_data(const neap_array *x, neap_stream stream, void **data);
NEAP_API const int64_t *neap_strides(const neap_array *x); /* in elements */
NEAP_API bool neap_is_read_only(const neap_array *x);

/* Starts all queued work, and makes whatever is put on `stream` from now on follow it. */
NEAP_API neap_status neap_hand_to_stream(neap_context *context, neap_stream stream);
/* Makes neap's later work follow what is on `stream` now. Neither of these waits. */
NEAP_API neap_status neap_take_from_stream(neap_context *context, neap_stream stream);

/* These are defined in the host's own dlpack.h: the first since DLPack 1.0. */
struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* Like neap_wrap. On success neap owns the tensor, and will call its deleter. */
NEAP_API neap_status neap_from_dlpack(neap_context *context,
                                      struct DLManagedTensorVersioned *tensor, neap_array **out);
NEAP_API neap_status neap_from_dlpack_legacy(neap_context *context, struct DLManagedTensor *tensor,
                                             neap_array **out);
/* Like neap_data, but the tensor keeps the memory alive, even past neap_close. Any thread may call
 * its deleter. The legacy form cannot say that an array is read-only, and so refuses one. */
NEAP_API neap_status neap_to_dlpack(const neap_array *x, neap_stream stream,
                                    struct DLManagedTensorVersioned **out);
NEAP_API neap_status neap_to_dlpack_legacy(const neap_array *x, neap_stream stream,
                                           struct DLManagedTensor **out);

#ifdef __cplusplus
}
#endif
#endif
