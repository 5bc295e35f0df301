/* A read that misses fetches a window, and each window is many times the last, so a loop over
 * elements misses a handful of times. But an array store may make a window useless at once:
 *
 *   for _ = 1, 50 do m[i] = m[i] + 1; print(m[j][1]) end
 *
 * So a large window has to be paid for. Each read earns the bytes that could have been fetched in
 * the time that it takes, or would take if it missed; and so fetching never costs much more than
 * the reads do. A run of misses with no store between them may also draw on an advance, which
 * covers the array and is given once. */
#include "record/element_access.h"
#include "record/store.h"
#include "run/branch.h"
#include "run/flush.h"
#include "run/memory.h"

#define MISSES_BEFORE_ADVANCE 3
/* In sizes of the array: enough for windows that grow until one holds it all. */
#define ADVANCE 3
/* So few writes are ordinary stores, which a loop can repeat with no upload. */
#define MOST_PLAIN_STORES 8
#define MOST_GPU_WRITES (1 << 20)
/* After so many, running the tape to get at the memory itself is the cheaper way. */
#define MOST_CPU_WRITES 256
#define FEWEST_WORTH_THINNING 4096
/* Gathered writes, and their upload, each take at most this fraction of the host's budget. */
#define WRITES_SHARE 32

static mirror *mirror_of(operation *op, const neap_array *x) {
  if (x->buffer->mirror) return x->buffer->mirror;
  mirror *made = malloc(sizeof *made);
  if (!made) {
    operation_adopt(op, context_out_of_memory(op->context));
    return NULL;
  }
  *made = (mirror){.next = op->context->mirrors,
                   .context = op->context,
                   .buffer = x->buffer,
                   .dtype = x->dtype,
                   .next_window_bytes = MIRROR_FIRST_WINDOW_BYTES,
                   .advance_bytes = ADVANCE * (int64_t)x->buffer->bytes};
  if (made->next) made->next->previous = made;
  return op->context->mirrors = x->buffer->mirror = made;
}

static region_span span_of(const mirror_window *window) {
  return (region_span){window->first, window->first + window->count - 1};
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

static bool is_idle_on_host(const buffer *buffer) {
  return buffer->device == NEAP_CPU && !buffer->mentions && !buffer->in_flight && !buffer->failed;
}

/* A CPU buffer that nothing else is using can take the gathered writes itself. */
static bool write_through(operation *op, buffer *buffer) {
  if (!buffer->data && !operation_adopt(op, memory_assign(op->context, buffer))) return false;
  if (!buffer->mirror) return true;
  apply_writes(buffer->mirror, (mirror_window){0, INT64_MAX, buffer->data});
  buffer->mirror->writes.count = 0;
  return true;
}

static mirror_window window_around(const mirror *mirror, int64_t offset, int64_t bytes) {
  int64_t size = dtype_size(mirror->dtype), first = offset - offset % (bytes / size);
  return (mirror_window){first, lesser(bytes / size, (int64_t)mirror->buffer->bytes / size - first),
                         NULL};
}

static bool pay_for(mirror *mirror, int64_t bytes) {
  mirror->earned_bytes = lesser(mirror->earned_bytes, ADVANCE * (int64_t)mirror->buffer->bytes);
  bool borrows = bytes > mirror->earned_bytes && mirror->misses > MISSES_BEFORE_ADVANCE;
  int64_t *account = borrows ? &mirror->advance_bytes : &mirror->earned_bytes;
  if (bytes > *account) return false;
  *account -= bytes;
  return true;
}

/* The size of the next window. Scattered reads of a huge array grow it more slowly. */
static int64_t choose_window_bytes(mirror *mirror, int64_t offset) {
  int64_t bytes = mirror->next_window_bytes, size = dtype_size(mirror->dtype);
  while (bytes > MIRROR_FIRST_WINDOW_BYTES && (size_t)bytes > mirror->context->host_budget.limit)
    bytes /= 2;
  int64_t fetched = window_around(mirror, offset, bytes).count * size;
  mirror->misses++;
  /* Every fetch goes through the gathered writes, too. */
  mirror->earned_bytes += (int64_t)(mirror->writes.count * sizeof(mirror_write));
  if (bytes > MIRROR_FIRST_WINDOW_BYTES && !pay_for(mirror, fetched))
    return MIRROR_FIRST_WINDOW_BYTES;
  if (fetched == bytes) mirror->next_window_bytes = bytes * (bytes < 16 * MIB ? 16 : 4);
  return bytes;
}

/* Queued work runs while the new window is held, so that leaves it room. */
static bool charge_window(const mirror *mirror, size_t bytes) {
  neap_context *context = mirror->context;
  size_t spared = context->tape.node_count ? 7 * bytes : 0;
  return (!spared || bytes + spared <= budget_room(&context->host_budget)) &&
         memory_try_charge(context, bytes);
}

/* A window only saves time, so with little memory it is smaller, or has no data. */
static mirror_window allocate_window(mirror *mirror, int64_t offset, int64_t bytes) {
  int64_t size = dtype_size(mirror->dtype);
  while (bytes >= size) {
    mirror_window window = window_around(mirror, offset, bytes);
    mirror_drop_windows(mirror, span_of(&window));
    if (charge_window(mirror, window.count * size)) {
      window.data = malloc(window.count * size);
      if (window.data) return window;
      memory_refund(mirror->context, window.count * size);
    }
    if (!mirror_drop_windows(mirror, MIRROR_EVERYTHING)) bytes /= 2;
  }
  return (mirror_window){0};
}

static void keep_window(mirror *mirror, mirror_window window) {
  mirror_drop_windows(mirror, span_of(&window));
  if (mirror->window_count == MIRROR_MAX_WINDOWS) {
    const mirror_window *smallest = mirror->windows;
    for (int i = 1; i < MIRROR_MAX_WINDOWS; i++)
      if (mirror->windows[i].count < smallest->count) smallest = &mirror->windows[i];
    mirror_drop_windows(mirror, span_of(smallest));
  }
  mirror->windows[mirror->window_count++] = window;
}

/* Gives x's mirror, or NULL on failure. A finalizer may replace the mirror during the wait. */
static mirror *fill_window(operation *op, const neap_array *x, mirror_window window) {
  int64_t size = dtype_size(x->dtype);
  neap_status status =
      run_fetch(op->context, x->buffer, window.first * size, window.count * size, window.data);
  mirror *mirror = operation_adopt(op, status) ? mirror_of(op, x) : NULL;
  if (mirror) apply_writes(mirror, window);
  return mirror;
}

static void fetch(operation *op, const neap_array *x, int64_t offset, neap_value *out) {
  mirror *mirror = mirror_of(op, x);
  if (!mirror) return;
  mirror_note_read(x->buffer, offset);
  /* After this read, the next can go to such a buffer itself. */
  bool direct = is_idle_on_host(x->buffer) && x->buffer->data && write_through(op, x->buffer);
  int64_t bytes = direct ? MIRROR_FIRST_WINDOW_BYTES : choose_window_bytes(mirror, offset);
  mirror_window window = allocate_window(mirror, offset, bytes);
  uint64_t element;
  bool kept = window.data;
  if (!kept) window = (mirror_window){offset, 1, (char *)&element};
  mirror = fill_window(op, x, window);
  if (mirror) *out = neap_decode(x->dtype, window.data, offset - window.first);
  if (kept && mirror)
    keep_window(mirror, window);
  else if (kept)
    mirror_free_window(op->context, x->dtype, &window);
}

void mirror_get(operation *op, const neap_array *x, int64_t offset, neap_value *out) {
  const mirror_window *window = mirror_window_at(x->buffer, offset);
  if (window) {
    mirror_note_read(x->buffer, offset);
    *out = neap_decode(x->dtype, window->data, offset - window->first);
    return;
  }
  operation_hold(op, x);
  neap_array held = *x; /* a finalizer may free the handle */
  fetch(op, &held, offset, out);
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

static size_t most_writes(const neap_context *context) {
  size_t affordable = context->host_budget.limit / WRITES_SHARE / sizeof(mirror_write);
  return lesser((int64_t)affordable, MOST_GPU_WRITES);
}

bool mirror_try_set(const neap_array *x, int64_t offset, uint64_t bits) {
  buffer *buffer = x->buffer;
  const mirror *mirror = buffer->mirror;
  if (buffer->device == NEAP_CPU) {
    if (mirror || !buffer->data || !is_idle_on_host(buffer)) return false;
    put_element(buffer->data, offset, dtype_size(x->dtype), bits);
    return true;
  }
  if (!mirror || mirror->writes.count + 1 >= mirror->writes.capacity ||
      mirror->writes.count + 1 >= most_writes(x->context))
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
  if (mirror->writes.count == mirror->writes.capacity) {
    operation_hold(op, x); /* making room may run finalizers */
    op->context->committing = true;
    neap_status status = MEMORY_RESERVE(op->context, mirror->writes, 1);
    op->context->committing = false;
    if (!operation_adopt(op, status)) return;
  }
  gather_write(buffer, offset, bits);
  size_t count = mirror->writes.count;
  bool full = count >= most_writes(op->context);
  if (!full && !(count == MOST_CPU_WRITES && buffer->device == NEAP_CPU && buffer->mentions))
    return;
  if (!op->held_count) operation_hold(op, x);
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
  op->context->branch = NULL;
  op->context->committing = true;
  mirror->committing = true;
  if (mirror->writes.count <= MOST_PLAIN_STORES)
    record_one_by_one(op, mirror);
  else
    record_together(op, mirror);
  op->context->committing = false;
  op->context->branch = open;
  mirror->committing = false;
  if (op->status) return;
  mirror->writes.count = 0;
  if (mirror->writes.capacity > MOST_CPU_WRITES) MEMORY_FREE(op->context, mirror->writes);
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
