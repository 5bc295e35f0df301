#include "core/mirror.h"
#include "core/numeric.h"
#include "core/store.h"
#include "run/flush.h"
#include "run/memory.h"

#define FIRST_WINDOW_BYTES (4 * KIB)
/* So few writes are ordinary stores, which a loop can repeat with no upload. */
#define MOST_PLAIN_STORES 8
#define MOST_GPU_WRITES (1 << 20)
/* After so many, running the tape to get at the memory itself is the cheaper way. */
#define MOST_CPU_WRITES 256
#define FEWEST_WORTH_THINNING 4096

static mirror *mirror_of(operation *op, const neap_array *x) {
  if (x->buffer->mirror) return x->buffer->mirror;
  mirror *made = malloc(sizeof *made);
  if (!made) {
    operation_adopt(op, context_out_of_memory(op->context));
    return NULL;
  }
  *made = (mirror){.next = op->context->mirrors,
                   .buffer = x->buffer,
                   .dtype = x->dtype,
                   .next_window_bytes = FIRST_WINDOW_BYTES};
  if (made->next) made->next->previous = made;
  return op->context->mirrors = x->buffer->mirror = made;
}

void mirror_free(neap_context *context, buffer *buffer) {
  mirror *gone = buffer->mirror;
  *(gone->previous ? &gone->previous->next : &context->mirrors) = gone->next;
  if (gone->next) gone->next->previous = gone->previous;
  mirror_invalidate(gone, NULL);
  free(gone->writes.items);
  free(gone);
  buffer->mirror = NULL;
}

void mirror_free_all(neap_context *context) {
  for (mirror *at = context->mirrors, *next; at; at = next) {
    next = at->next;
    mirror_free(context, at->buffer);
  }
}

static bool drop_windows(mirror *mirror, region_span span) {
  int kept = 0, count = mirror->window_count;
  for (mirror_window *window = mirror->windows; window < mirror->windows + count; window++) {
    if (window->first > span.high || window->first + window->count <= span.low)
      mirror->windows[kept++] = *window;
    else
      free(window->data);
  }
  mirror->window_count = kept;
  return kept < count;
}

void mirror_invalidate(mirror *mirror, const neap_array *target) {
  if (!mirror->window_count) return;
  region_span span = {0, INT64_MAX};
  if (target) {
    region written = region_of(target);
    span = region_bounds(&written);
  }
  if (drop_windows(mirror, span)) mirror->next_window_bytes = FIRST_WINDOW_BYTES;
}

static void put_element(char *data, int64_t index, int size, uint64_t bits) {
  switch (size) {
  case 1: ((uint8_t *)data)[index] = (uint8_t)bits; break;
  case 2: ((uint16_t *)data)[index] = (uint16_t)bits; break;
  case 4: ((uint32_t *)data)[index] = (uint32_t)bits; break;
  default: ((uint64_t *)data)[index] = bits;
  }
}

static void apply_writes(const mirror *mirror, mirror_window window) {
  for (size_t i = 0; i < mirror->writes.count; i++) {
    mirror_write write = mirror->writes.items[i];
    if ((uint64_t)(write.offset - window.first) < (uint64_t)window.count)
      put_element(window.data, write.offset - window.first, dtype_size(mirror->dtype), write.bits);
  }
}

/* Reads the window around `offset`. Scattered reads of a huge array grow it more slowly. */
static mirror_window *fetch_window(operation *op, const neap_array *x, int64_t offset) {
  operation_hold(op, x);
  mirror *mirror = mirror_of(op, x);
  if (!mirror) return NULL;
  int64_t size = dtype_size(x->dtype), bytes = mirror->next_window_bytes;
  mirror_window window = {.first = offset - offset % (bytes / size)};
  window.count = lesser(bytes / size, (int64_t)x->buffer->bytes / size - window.first);
  window.data = malloc(window.count * size);
  neap_status status = window.data ? run_read(op->context, x->buffer, window.first * size,
                                              window.count * size, window.data)
                                   : context_out_of_memory(op->context);
  /* A finalizer may have run meanwhile, and replaced the mirror. */
  mirror = operation_adopt(op, status) ? mirror_of(op, x) : NULL;
  if (!mirror) {
    free(window.data);
    return NULL;
  }
  apply_writes(mirror, window);
  if (mirror->window_count == MIRROR_MAX_WINDOWS) mirror_invalidate(mirror, NULL);
  drop_windows(mirror, (region_span){window.first, window.first + window.count - 1});
  if (window.count * size == bytes) mirror->next_window_bytes = bytes * (bytes < 16 * MIB ? 16 : 4);
  mirror->windows[mirror->window_count] = window;
  return &mirror->windows[mirror->window_count++];
}

void mirror_get(operation *op, const neap_array *x, int64_t offset, neap_value *out) {
  mirror_window *window = mirror_window_at(x->buffer, offset);
  neap_dtype dtype = x->dtype;
  if (!window) window = fetch_window(op, x, offset);
  if (window) *out = neap_decode(dtype, window->data, offset - window->first);
}

static bool is_idle_on_host(const buffer *buffer) {
  return buffer->device == NEAP_CPU && !buffer->mentions && !buffer->in_flight;
}

/* A CPU buffer that nothing else is using can take the gathered writes itself. */
static bool write_through(operation *op, buffer *buffer) {
  if (!buffer->data && !operation_adopt(op, memory_assign(op->context, buffer))) return false;
  if (!buffer->mirror) return true;
  apply_writes(buffer->mirror, (mirror_window){0, INT64_MAX, buffer->data});
  buffer->mirror->writes.count = 0;
  return true;
}

/* Windows spare a loop that also queues operations from waiting on each turn, so a CPU buffer gives
 * them up only after a long run of nothing but writes. */
static bool keeps_windows(const mirror *mirror) {
  return mirror && mirror->window_count && mirror->writes.count < MOST_CPU_WRITES;
}

static void gather_write(buffer *buffer, int64_t offset, uint64_t bits) {
  mirror *mirror = buffer->mirror;
  mirror->writes.items[mirror->writes.count++] = (mirror_write){offset, bits};
  mirror_window *window = mirror_window_at(buffer, offset);
  if (window) put_element(window->data, offset - window->first, dtype_size(mirror->dtype), bits);
}

bool mirror_try_set(const neap_array *x, int64_t offset, uint64_t bits) {
  buffer *buffer = x->buffer;
  const mirror *mirror = buffer->mirror;
  if (buffer->device == NEAP_CPU) {
    if (mirror || !buffer->data || !is_idle_on_host(buffer)) return false;
    put_element(buffer->data, offset, dtype_size(x->dtype), bits);
    return true;
  }
  if (!mirror ||
      mirror->writes.count + 1 >= (size_t)lesser((int64_t)mirror->writes.capacity, MOST_GPU_WRITES))
    return false;
  gather_write(buffer, offset, bits);
  return true;
}

/* Keeps each element's last write, once that is sure to halve them. Without memory, all stay. */
static void drop_overwritten(mirror *mirror) {
  size_t count = mirror->writes.count, first_kept = count;
  size_t elements = mirror->buffer->bytes / dtype_size(mirror->dtype);
  if (count < FEWEST_WORTH_THINNING || count / 2 < elements) return;
  bool *seen = calloc(elements, sizeof *seen);
  if (!seen) return;
  mirror_write *writes = mirror->writes.items;
  for (size_t i = count; i-- > 0;) {
    if (seen[writes[i].offset]) continue;
    seen[writes[i].offset] = true;
    writes[--first_kept] = writes[i];
  }
  free(seen);
  mirror->writes.count = count - first_kept;
  memmove(writes, writes + first_kept, mirror->writes.count * sizeof *writes);
}

void mirror_set(operation *op, const neap_array *x, int64_t offset, uint64_t bits) {
  buffer *buffer = x->buffer;
  if (is_idle_on_host(buffer) && !keeps_windows(buffer->mirror)) {
    if (!write_through(op, buffer)) return;
    if (buffer->mirror) mirror_free(op->context, buffer);
    put_element(buffer->data, offset, dtype_size(x->dtype), bits);
    return;
  }
  mirror *mirror = mirror_of(op, x);
  if (!mirror) return;
  drop_overwritten(mirror);
  if (!VECTOR_RESERVE(mirror->writes, 1)) {
    operation_adopt(op, context_out_of_memory(op->context));
    return;
  }
  gather_write(buffer, offset, bits);
  size_t count = mirror->writes.count;
  bool full = count >= MOST_GPU_WRITES;
  if (!full && !(count == MOST_CPU_WRITES && buffer->device == NEAP_CPU && buffer->mentions))
    return;
  operation_hold(op, x);
  /* Left on the tape, such uploads would pile up. */
  if (full) mirror_commit(op, buffer);
  if (!op->status) run_queued(op->context);
}

static neap_array slice_of(neap_context *context, const mirror *mirror, int64_t first,
                           int64_t count) {
  return (neap_array){.context = context,
                      .buffer = mirror->buffer,
                      .offset = first,
                      .size = count,
                      .dtype = mirror->dtype,
                      .ndim = 1,
                      .shape = {count},
                      .strides = {1}};
}

static void record_one_by_one(operation *op, const mirror *mirror) {
  for (size_t i = 0; i < mirror->writes.count; i++) {
    const mirror_write *write = &mirror->writes.items[i];
    neap_array element = slice_of(op->context, mirror, write->offset, 1);
    element.ndim = 0;
    record_copy(op, &element, neap_decode(mirror->dtype, &write->bits, 0));
  }
}

/* One upload: of the values alone if they are a run of neighbours, else of their offsets too. */
static void record_together(operation *op, const mirror *mirror) {
  const mirror_write *writes = mirror->writes.items;
  int64_t count = (int64_t)mirror->writes.count, run = 1;
  while (run < count && writes[run].offset == writes[0].offset + run) run++;
  neap_array values = store_host_array(op, mirror->dtype, 1, &count);
  for (int64_t i = 0; i < count && !op->status; i++)
    put_element(values.buffer->data, i, dtype_size(mirror->dtype), writes[i].bits);
  neap_array target = slice_of(op->context, mirror, run == count ? writes[0].offset : 0, count);
  if (run == count) {
    store_value(op, &target, value_array(&values));
    return;
  }
  neap_array offsets = store_host_array(op, NEAP_INT64, 1, &count);
  for (int64_t i = 0; i < count && !op->status; i++)
    ((int64_t *)offsets.buffer->data)[i] = writes[i].offset;
  values = store_source(op, &target, &values);
  offsets = store_source(op, &target, &offsets);
  target.ndim = 0;
  target.size = 1;
  record_argument arguments[] = {
      {OPERAND_WRITE_ANY, &target, 0},
      {OPERAND_READ, &offsets, 0},
      {OPERAND_READ, &values, 0},
      {OPERAND_SCALAR, NULL, 0},
      {OPERAND_SCALAR, NULL, mirror->buffer->bytes / dtype_size(mirror->dtype) - 1}};
  record_call(op, CALL_SCATTER, mirror->buffer->device, COUNT_OF(arguments), arguments);
}

void mirror_commit(operation *op, buffer *buffer) {
  mirror *mirror = buffer->mirror;
  if (!mirror->writes.count) return;
  if (is_idle_on_host(buffer) && mirror->writes.count > MOST_PLAIN_STORES) {
    write_through(op, buffer);
    return;
  }
  /* The writes came before any open branch, and the windows hold them already. */
  branch *open = op->context->branch;
  int windows = mirror->window_count;
  op->context->branch = NULL;
  mirror->window_count = 0;
  if (mirror->writes.count <= MOST_PLAIN_STORES)
    record_one_by_one(op, mirror);
  else
    record_together(op, mirror);
  op->context->branch = open;
  mirror->window_count = windows;
  if (!op->status) mirror->writes.count = 0;
}

neap_status mirror_commit_all(neap_context *context) {
  mirror *at = context->mirrors;
  while (at) {
    if (!at->writes.count) {
      at = at->next;
      continue;
    }
    /* A flush may collect any other mirror, but this one's buffer is held meanwhile. */
    buffer *held = at->buffer;
    held->handles++;
    operation op;
    operation_begin(&op, context, "sync");
    mirror_commit(&op, held);
    neap_status status = operation_end(&op);
    at = held->mirror && held->handles > 1U + held->shared ? held->mirror : NULL;
    buffer_drop_handle(context, held);
    if (status) return status;
    if (!at) at = context->mirrors;
  }
  return NEAP_OK;
}
