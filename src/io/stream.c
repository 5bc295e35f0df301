#include "io/stream.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include "record/map.h"
#include "record/when.h"
#include "run/flush.h"
#include "run/interrupt.h"
#include "run/memory.h"
#include "run/step.h"

#define LEAST_PIECE_BYTES (4 * KIB)

/* A power of two, and so a whole number of elements. */
static int64_t piece_bytes(const neap_context *context) {
  int64_t bytes = FILE_PIECE_BYTES;
  while ((size_t)bytes > context->host_budget.limit / 16 && bytes > LEAST_PIECE_BYTES) bytes /= 2;
  return bytes;
}

/* ---- In ---- */

static neap_status read_piece(neap_context *context, byte_source *source,
                              const stored_array *stored, char *piece, int64_t bytes) {
  neap_status status = interrupt_take(context);
  if (!status) status = source->read(source, piece, bytes);
  if (!status) stored_to_native(stored, piece, bytes);
  return status;
}

static neap_status fill_host(neap_context *context, byte_source *source, const stored_array *stored,
                             char *target) {
  neap_status status = NEAP_OK;
  for (int64_t done = 0; done < stored->bytes && !status; done += FILE_PIECE_BYTES)
    status = read_piece(context, source, stored, target + done,
                        lesser(FILE_PIECE_BYTES, stored->bytes - done));
  return status;
}

/* Nothing on the tape names a new array, so its copies need not go through the tape, nor run it. */
static neap_status upload(backend *gpu, char *target, char *piece, int64_t bytes, bool pinned) {
  const int64_t shape[] = {1, bytes}, strides[] = {bytes, 1};
  call transfer = {
      .id = CALL_TRANSFER,
      .count = 2,
      .operands = {{target, NEAP_UINT8, 2, shape, strides, .device = NEAP_CUDA},
                   {piece, NEAP_UINT8, 2, shape, strides, .device = NEAP_CPU, .pinned = pinned}}};
  return gpu->table->call(gpu, &transfer);
}

/* The file fills one half of pinned memory while the GPU empties the other. A single piece goes
 * through ordinary memory instead, which is free again with no wait. */
static neap_status fill_gpu(neap_context *context, byte_source *source, const stored_array *stored,
                            char *target) {
  int64_t most = piece_bytes(context);
  bool pinned = stored->bytes > most;
  neap_device place = pinned ? NEAP_CPU_PINNED : NEAP_CPU;
  size_t staging_bytes = pinned ? 2 * most : stored->bytes;
  scratch staging;
  neap_status status = memory_take_scratch(context, place, staging_bytes, &staging);
  if (status) return status;
  for (int64_t done = 0; done < stored->bytes && !status; done += most) {
    char *piece = staging.address + done % (2 * most);
    int64_t bytes = lesser(most, stored->bytes - done);
    status = read_piece(context, source, stored, piece, bytes);
    if (!status && done) status = step_wait_for_gpu(context);
    if (!status) status = upload(context->cuda, target + done, piece, bytes, pinned);
  }
  neap_status waited = pinned ? step_wait_for_gpu(context) : NEAP_OK;
  memory_give_scratch(context, &staging);
  return status ? status : waited;
}

static void set_column_major_strides(neap_array *x) {
  int64_t stride = 1;
  for (int axis = 0; axis < x->ndim; axis++) {
    x->strides[axis] = stride;
    stride *= x->shape[axis];
  }
}

neap_array stream_in(operation *op, byte_source *source, const stored_array *stored,
                     neap_device device) {
  device = operation_device(op, device);
  neap_array x = operation_array(op, stored->dtype, stored->ndim, stored->shape, device);
  if (op->status || x.size == 0 || !operation_adopt(op, memory_assign(op->context, x.buffer)))
    return x;
  if (stored->column_major) set_column_major_strides(&x);
  char *target = x.buffer->data;
  operation_adopt(op, device == NEAP_CUDA ? fill_gpu(op->context, source, stored, target)
                                          : fill_host(op->context, source, stored, target));
  return x;
}

/* ---- Out ---- */

/* The longest run of at most `most` elements from the `first` that is a view: a range on one axis,
 * with all of each later one. `first` must be where such a run ended. */
static neap_array slab_from(const neap_array *x, int64_t first, int64_t most) {
  neap_array slab = *x;
  int64_t inner = 1;
  for (int axis = x->ndim - 1; axis >= 0; axis--) {
    int64_t at = first / inner % x->shape[axis];
    slab.offset += at * x->strides[axis];
    slab.shape[axis] = lesser(x->shape[axis] - at, greater(most / inner, 1));
    inner *= x->shape[axis];
  }
  array_update_size(&slab);
  return slab;
}

/* As integers, since a copy of floats need not keep the bits of a NaN. */
static neap_status read_strided(neap_array slab, char *target) {
  if (!dtype_is_complex(slab.dtype)) slab.dtype = dtype_as_bits(slab.dtype);
  operation op;
  operation_begin(&op, slab.context, "save");
  neap_array packed = map_copy(&op, &slab, slab.dtype);
  if (!op.status)
    operation_adopt(&op, run_read(op.context, packed.buffer, 0, packed.buffer->bytes, target));
  return operation_end(&op);
}

static neap_status need_memory(array_stream *stream, size_t staging_bytes) {
  const neap_array *x = &stream->x;
  neap_status status = x->buffer->data ? NEAP_OK : memory_assign(x->context, x->buffer);
  if (status || !staging_bytes || stream->staging.address) return status;
  return memory_take_scratch(x->context, NEAP_CPU, staging_bytes, &stream->staging);
}

neap_status stream_next(array_stream *stream, const char **data, size_t *bytes) {
  const neap_array *x = &stream->x;
  *bytes = 0;
  if (stream->given == x->size) return NEAP_OK;
  int size = dtype_size(x->dtype);
  int64_t most = lesser(piece_bytes(x->context) / size, x->size), first = stream->given;
  bool contiguous = array_is_contiguous(x), in_place = contiguous && x->buffer->device == NEAP_CPU;
  neap_status status = interrupt_take(x->context);
  if (!status) status = need_memory(stream, in_place ? 0 : most * size);
  if (status) return status;
  neap_array slab = slab_from(x, first, most);
  stream->given += slab.size;
  *bytes = slab.size * size;
  *data = in_place ? x->buffer->data + slab.offset * size : stream->staging.address;
  if (in_place) return NEAP_OK;
  return contiguous
             ? run_read(x->context, x->buffer, slab.offset * size, *bytes, stream->staging.address)
             : read_strided(slab, stream->staging.address);
}

void stream_close(array_stream *stream) {
  if (stream->staging.address) memory_give_scratch(stream->x.context, &stream->staging);
  stream->staging.address = NULL;
}

bool stream_wait_for(operation *op, const void *list, size_t count, array_in_list *array_at) {
  when_allows_read(op);
  for (size_t i = 0; i < count && !op->status; i++) {
    /* Using an array may take room on the tape, which only the end of an operation makes. */
    if (array_at(list, i)) operation_use(op, array_at(list, i));
    operation_end(op);
  }
  if (!op->status) operation_adopt(op, run_and_wait(op->context));
  /* The wait may have lost one. */
  for (size_t i = 0; i < count; i++) {
    const neap_array *x = array_at(list, i);
    if (x && operation_admit(op, x)) operation_adopt(op, run_check_array(x));
  }
  return !op->status;
}
