#include "run/failure.h"
#include "base/numeric.h"
#include "run/context.h"
#include <inttypes.h>
#include <stdio.h>

/* Past so many separate parts, all of an array counts as failed. */
#define MOST_PARTS 64
#define MOST_QUOTED 4
/* So many of the latest failures keep their own place, by which a pcall tells whose they are. */
#define LEAST_KEPT_APART 1024

/* Elements of a buffer that hold a failed result. */
typedef struct failed_part {
  struct failed_part *next;                      /* of its buffer */
  struct failed_part *next_anywhere, **backlink; /* of the context, which frees them at its close */
  taint cause;
  int element_size, ndim;
  int64_t offset, shape[NEAP_MAX_AXES], strides[NEAP_MAX_AXES];
} failed_part;

/* ---- Failures ---- */

failure *failure_retain(failure *failure) {
  if (failure) failure->references++;
  return failure;
}

void failure_release(failure *failure) {
  if (failure && --failure->references == 0) free(failure);
}

static uint32_t site_of(const failure *failure) {
  return fault_site(failure->fault.origin);
}

static bool can_stand_for(const failure *earlier, const failure *later) {
  return earlier->references == 1 && site_of(earlier) == site_of(later) &&
         earlier->task == later->task && earlier->repeats == later->repeats;
}

/* Bounds the list for a loop that keeps failing. What an array holds can be reported by itself, and
 * so stays; of the rest, the first of a line counts the others. */
static void fold_old(failure_list *list) {
  failure **items = list->unreported.items;
  size_t kept = 0, count = list->unreported.count;
  for (size_t i = 0; i < count; i++) {
    size_t into = items[i]->references == 1 && i + LEAST_KEPT_APART < count ? 0 : kept;
    while (into < kept && !can_stand_for(items[into], items[i])) into++;
    if (into == kept) {
      items[kept++] = items[i];
    } else {
      items[into]->omitted += items[i]->omitted + 1;
      failure_release(items[i]);
    }
  }
  list->unreported.count = kept;
  list->added = 0;
}

failure *failure_add(neap_context *context, fault_record fault, uint32_t task) {
  failure_list *list = &context->failures;
  if (++list->added > LEAST_KEPT_APART + list->unreported.count / 2) fold_old(list);
  failure *made = malloc(sizeof *made);
  if (!made || !VECTOR_PUSH(list->unreported, made)) {
    free(made);
    context_defer(context, context_out_of_memory(context));
    return NULL;
  }
  *made = (failure){.fault = fault, .references = 1, .task = task};
  return made;
}

failure *failure_since(const neap_context *context, uint64_t mark) {
  const failure_list *list = &context->failures;
  for (size_t i = 0; i < list->unreported.count; i++)
    if (fault_node(list->unreported.items[i]->fault.origin) >= mark)
      return list->unreported.items[i];
  return NULL;
}

static void forget_reported(failure_list *list) {
  size_t kept = 0;
  for (size_t i = 0; i < list->unreported.count; i++) {
    failure *next = list->unreported.items[i];
    if (next->reported)
      failure_release(next);
    else
      list->unreported.items[kept++] = next;
  }
  list->unreported.count = kept;
}

static bool is_void(taint taint) {
  return !taint.failure || (taint.once && taint.failure->reported);
}

taint taint_merge(taint a, taint b) {
  if (is_void(b)) return is_void(a) ? (taint){0} : a;
  if (is_void(a)) return b;
  bool b_wins = a.once != b.once ? a.once : b.failure->fault.origin < a.failure->fault.origin;
  taint kept = b_wins ? b : a, other = b_wins ? a : b;
  if (other.failure != kept.failure && site_of(other.failure) == site_of(kept.failure))
    other.failure->repeats = true;
  return kept;
}

/* ---- Parts ---- */

static region region_of_part(const failed_part *part) {
  return (region){part->offset, part->shape, part->strides, part->ndim};
}

/* Whether a written region, whose elements are all different, leaves no gap in its span. */
static bool is_dense(const region *written) {
  int64_t count = 1;
  for (int axis = 0; axis < written->ndim; axis++)
    if (written->strides[axis]) count *= written->shape[axis];
  region_span span = region_bounds(written);
  return count == span.high - span.low + 1;
}

static void set_span(failed_part *part, region_span span) {
  part->ndim = 1;
  part->offset = span.low;
  part->shape[0] = span.high - span.low + 1;
  part->strides[0] = 1;
}

static int count_parts(const buffer *buffer) {
  int count = 0;
  for (const failed_part *part = buffer->failed; part; part = part->next) count++;
  return count;
}

/* Adds a copy of `model` at `link`. False if memory has run out. */
static bool insert_part(neap_context *context, failed_part **link, const failed_part *model) {
  failed_part *made = malloc(sizeof *made);
  if (!made) return false;
  *made = *model;
  failure_retain(made->cause.failure);
  made->next = *link;
  made->backlink = &context->failures.parts;
  made->next_anywhere = context->failures.parts;
  if (made->next_anywhere) made->next_anywhere->backlink = &made->next_anywhere;
  *link = context->failures.parts = made;
  return true;
}

static void free_part(failed_part *part) {
  *part->backlink = part->next_anywhere;
  if (part->next_anywhere) part->next_anywhere->backlink = part->backlink;
  failure_release(part->cause.failure);
  free(part);
}

taint failure_find(const buffer *buffer, const region *read) {
  taint found = {0};
  for (const failed_part *part = buffer->failed; part; part = part->next) {
    region tainted = region_of_part(part);
    if (!read || !regions_disjoint(&tainted, read)) found = taint_merge(found, part->cause);
  }
  return found;
}

/* Neighbouring columns of a matrix, whose rows start `pitch` elements apart. */
typedef struct columns {
  int64_t offset, rows, pitch, width;
} columns;

/* How many elements, `step` apart, the axes join into one run. */
static int64_t run_length(const region *of, int64_t step) {
  int64_t length = 1;
  for (int pass = 0; pass < of->ndim; pass++)
    for (int axis = 0; axis < of->ndim; axis++)
      if (llabs(of->strides[axis]) == step * length) length *= of->shape[axis];
  return length;
}

/* For a region that is not dense. False if it has another form. */
static bool find_columns(const region *of, columns *out) {
  *out = (columns){region_bounds(of).low, .width = run_length(of, 1)};
  int64_t count = 1;
  for (int axis = 0; axis < of->ndim; axis++) {
    int64_t stride = llabs(of->strides[axis]);
    if (!stride || of->shape[axis] == 1) continue;
    count *= of->shape[axis];
    if (stride > out->width && (!out->pitch || stride < out->pitch)) out->pitch = stride;
  }
  if (!out->pitch) return false;
  out->rows = run_length(of, out->pitch);
  return out->rows * out->width == count;
}

/* Adds a piece that is not empty after the part, with its cause. False if there is no room. */
static bool add_piece(neap_context *context, buffer *buffer, failed_part *part, columns piece) {
  if (piece.width <= 0) return true;
  if (count_parts(buffer) > MOST_PARTS || !insert_part(context, &part->next, part)) return false;
  failed_part *made = part->next;
  made->ndim = 2;
  made->offset = piece.offset;
  memcpy(made->shape, (int64_t[]){piece.rows, piece.width}, sizeof(int64_t[2]));
  memcpy(made->strides, (int64_t[]){piece.pitch, 1}, sizeof(int64_t[2]));
  return true;
}

/* Adds what the cut leaves of the part, and tells whether it could. The cut must lie in just the
 * part's rows, and a span is taken as rows of the cut's pitch. */
static bool cut_columns(neap_context *context, buffer *buffer, failed_part *part, columns cut) {
  region tainted = region_of_part(part);
  region_span span = region_bounds(&tainted);
  int64_t length = span.high - span.low + 1;
  columns old = {span.low, length / cut.pitch, cut.pitch, cut.pitch};
  if (is_dense(&tainted) ? length % cut.pitch : !find_columns(&tainted, &old)) return false;
  int64_t left = cut.offset - old.offset, right = left + cut.width;
  if (old.pitch != cut.pitch || old.rows != cut.rows || left >= old.width || right <= 0)
    return false;
  return add_piece(context, buffer, part, (columns){old.offset, old.rows, old.pitch, left}) &&
         add_piece(context, buffer, part,
                   (columns){old.offset + right, old.rows, old.pitch, old.width - right});
}

/* Takes the written elements out of a part. Returns whether it is still needed. A part that cannot
 * be cut stays whole, which is safe. */
static bool subtract(neap_context *context, buffer *buffer, failed_part *part,
                     const region *written) {
  region tainted = region_of_part(part);
  if (regions_identical(&tainted, written)) return false;
  region_span old = region_bounds(&tainted), new = region_bounds(written);
  if (new.high < old.low || old.high < new.low) return true;
  columns cut;
  if (!is_dense(written))
    return !find_columns(written, &cut) || !cut_columns(context, buffer, part, cut);
  region_span below = {old.low, new.low - 1}, above = {new.high + 1, old.high};
  bool has_below = below.low <= below.high, has_above = above.low <= above.high;
  if (!has_below && !has_above) return false;
  if (!is_dense(&tainted)) return true;
  if (has_below && has_above) {
    if (count_parts(buffer) >= MOST_PARTS || !insert_part(context, &part->next, part)) return true;
    set_span(part->next, above);
  }
  set_span(part, has_below ? below : above);
  return true;
}

static void remove_part(failed_part **link) {
  failed_part *gone = *link;
  *link = gone->next;
  free_part(gone);
}

void failure_clear(neap_context *context, buffer *buffer, const region *written) {
  for (failed_part **link = &buffer->failed; *link;) {
    if (written && subtract(context, buffer, *link, written))
      link = &(*link)->next;
    else
      remove_part(link);
  }
}

static void remove_void_parts(buffer *buffer) {
  for (failed_part **link = &buffer->failed; *link;) {
    if (is_void((*link)->cause))
      remove_part(link);
    else
      link = &(*link)->next;
  }
}

/* A loop that fails again and again in one place needs one part. */
static bool repeats_a_part(const buffer *buffer, const failed_part *new) {
  region wanted = region_of_part(new);
  for (const failed_part *part = buffer->failed; part; part = part->next) {
    region tainted = region_of_part(part);
    if (part->cause.once != new->cause.once || !regions_identical(&tainted, &wanted) ||
        site_of(part->cause.failure) != site_of(new->cause.failure))
      continue;
    taint_merge(part->cause, new->cause);
    return true;
  }
  return false;
}

void failure_mark(neap_context *context, buffer *buffer, int element_size, const region *written,
                  taint cause) {
  remove_void_parts(buffer);
  bool crowded = count_parts(buffer) >= MOST_PARTS;
  if (crowded) cause = taint_merge(failure_find(buffer, NULL), cause);
  if (is_void(cause) || !buffer->bytes) return;
  failed_part part = {.cause = cause, .element_size = element_size};
  if (!written || crowded) {
    set_span(&part, (region_span){0, (int64_t)buffer->bytes / element_size - 1});
  } else if (is_dense(written)) {
    set_span(&part, region_bounds(written));
  } else {
    part.offset = written->offset;
    part.ndim = written->ndim;
    memcpy(part.shape, written->shape, written->ndim * sizeof *part.shape);
    memcpy(part.strides, written->strides, written->ndim * sizeof *part.strides);
  }
  if (!crowded && repeats_a_part(buffer, &part)) return;
  if (!insert_part(context, &buffer->failed, &part))
    buffer->poisoned |= !cause.once;
  else
    while (crowded && buffer->failed->next) remove_part(&buffer->failed->next);
}

/* ---- Raising ---- */

/* Sets the context's message to `before`, which may be that message, and the failure's. */
static void describe(neap_context *context, const char *before, const char *joint,
                     const failure *failure) {
  const fault_record *fault = &failure->fault;
  const fault_info *info = &fault_table[fault->kind];
  char where[MESSAGE_SIZE / 2], what[MESSAGE_SIZE / 2], a[NUMBER_TEXT_SIZE], b[NUMBER_TEXT_SIZE];
  site_describe(&context->sites, site_of(failure), where, sizeof where);
  snprintf(what, sizeof what, info->message, number_text(neap_decode(info->type, &fault->a, 0), a),
           number_text(neap_decode(info->type, &fault->b, 0), b));
  const char *hint = fault->kind == FAULT_INDEX && fault->a == 0
                         ? ": indices count from 1 (gather and scatter_add take {base = 0})"
                         : "";
  context_fail(context, NEAP_ERROR_DATA, "%s%s%s%s%s", before, joint, where, what, hint);
}

static void report_with_repeats(failure_list *list, failure *found) {
  for (size_t i = 0; i < list->unreported.count; i++) {
    failure *other = list->unreported.items[i];
    other->reported = other == found || (other->repeats && site_of(other) == site_of(found));
  }
  found->reported = true;
  forget_reported(list);
}

neap_status failure_raise_in(neap_context *context, buffer *buffer, const region *read) {
  failure *found = failure_find(buffer, read).failure;
  if (found) describe(context, "", "", found);
  if (found && !found->reported && !context_in_finalizer(context))
    report_with_repeats(&context->failures, found);
  remove_void_parts(buffer);
  return found ? NEAP_ERROR_DATA : NEAP_OK;
}

neap_status failure_raise_in_bytes(neap_context *context, buffer *buffer, size_t offset,
                                   size_t bytes) {
  if (!buffer->failed) return NEAP_OK;
  int64_t size = buffer->failed->element_size, count = (int64_t)bytes / size, stride = 1;
  return failure_raise_in(context, buffer, &(region){(int64_t)offset / size, &count, &stride, 1});
}

static bool reads_alike(const failure *a, const failure *b) {
  return site_of(a) == site_of(b) && a->fault.kind == b->fault.kind && a->fault.a == b->fault.a;
}

neap_status failure_raise_since(neap_context *context, uint64_t mark, uint32_t task, bool heard) {
  failure_list *list = &context->failures;
  const failure *quotes[MOST_QUOTED];
  int quoted = 0;
  uint64_t more = 0;
  for (size_t i = 0; i < list->unreported.count; i++) {
    failure *next = list->unreported.items[i];
    if (fault_node(next->fault.origin) < mark || (task && next->task != task)) continue;
    next->reported = heard;
    bool quotable = quoted < MOST_QUOTED;
    for (int k = 0; k < quoted; k++) quotable &= !reads_alike(quotes[k], next);
    more += next->omitted + !quotable;
    if (!quotable) continue;
    describe(context, quoted ? context->message : "", quoted ? "\n\tand " : "", next);
    quotes[quoted++] = next;
  }
  if (!quoted) return NEAP_OK;
  forget_reported(list);
  if (!more) return NEAP_ERROR_DATA;
  return context_fail(context, NEAP_ERROR_DATA, "%s\n\tand %" PRIu64 " more", context->message,
                      more);
}

void failure_close(neap_context *context) {
  failure_list *list = &context->failures;
  for (failed_part *part = list->parts, *next; part; part = next) {
    next = part->next_anywhere;
    free_part(part);
  }
  for (size_t i = 0; i < list->unreported.count; i++) failure_release(list->unreported.items[i]);
  free(list->unreported.items);
}
