/* The nodes of a template; see templates.h and ir/tape.h. A buffer that one node fills stays a term
 * for as long as it is only read as it was written, so the nodes fuse, also with the script's. */
#include "loader/translate/templates.h"
#include "base/thresholds.h"
#include "kernels/linalg/decompose.h"

enum { MOST_CONSTANTS = 64 };

/* ---- Regions ---- */

static shape shape_of_region(translator *t, const region *r) {
  shape of = {.ndim = r->ndim};
  for (int axis = 0; axis < r->ndim; axis++)
    of.extents[axis] = extent_intern(t, emit_integer(t, r->shape[axis]));
  return of;
}

/* With the extent 1 along each axis that only repeats. `extents` is room for those. */
static region without_repeats(region r, int64_t *extents) {
  for (int axis = 0; axis < r.ndim; axis++) extents[axis] = r.strides[axis] ? r.shape[axis] : 1;
  r.shape = extents;
  return r;
}

static bool is_single(const region *r) {
  for (int axis = 0; axis < r->ndim; axis++)
    if (r->shape[axis] != 1) return false;
  return true;
}

static bool fills_in_order(const region *r, neap_dtype dtype, const buffer *buffer) {
  int64_t size = 1;
  for (int axis = r->ndim; axis-- > 0; size *= r->shape[axis])
    if (r->shape[axis] != 1 && r->strides[axis] != size) return false;
  return !r->offset && size * neap_dtype_size(dtype) == buffer->bytes;
}

/* The complex elements of which a region is the real or the imaginary parts. If it is neither, one
 * that fills nothing. `strides` is room for its own. */
static region around_parts(region r, int64_t *strides) {
  r.offset /= COMPLEX_PARTS;
  for (int axis = 0; axis < r.ndim; axis++)
    strides[axis] = r.strides[axis] % COMPLEX_PARTS ? 0 : r.strides[axis] / COMPLEX_PARTS;
  r.strides = strides;
  return r;
}

/* Strides are written in terms of extents where they can be, so that other sizes give the same
 * code. */
static const value *view_of_region(translator *t, value view, int64_t offset, const region *r) {
  shape of = shape_of_region(t, r);
  loop_value packed = emit_integer(t, 1);
  view.ndim = (uint8_t)r->ndim;
  view.parts[PART_OFFSET] = BINARY(t, ADD, view.parts[PART_OFFSET], emit_integer(t, offset));
  for (int axis = r->ndim - 1; axis >= 0; axis--) {
    int64_t sample;
    emit_sample(t, packed, &sample);
    view.parts[PART_AXES + 2 * axis] = of.extents[axis];
    view.parts[PART_AXES + 2 * axis + 1] =
        sample == r->strides[axis] ? packed : extent_like(t, r->strides[axis]);
    packed = BINARY(t, MUL, packed, of.extents[axis]);
  }
  for (int part = value_part_count(&view); part < MOST_PARTS; part++) view.parts[part] = 0;
  return value_new(t, view);
}

/* ---- Buffers ---- */

static understudy *understudy_of(translator *t, template *self, const buffer *buffer) {
  int n = 0;
  while (n < self->buffers.count && self->buffers.items[n].buffer != buffer) n++;
  if (n == self->buffers.count)
    ARENA_PUSH(&t->scratch, self->buffers, (understudy){.buffer = buffer});
  return &self->buffers.items[n];
}

static loop_value constant_of(translator *t, neap_dtype dtype, const void *data, size_t i) {
  neap_value x = neap_decode(dtype, data, i);
  return x.kind == NEAP_REAL      ? emit_float(t, x.real)
         : x.kind == NEAP_INTEGER ? emit_integer(t, x.integer)
                                  : emit_constant(t, LOOP_BOOL, x.boolean);
}

/* One that has memory in a rehearsal was made from a list. */
static const value *new_memory(translator *t, const template *self, const buffer *buffer,
                               neap_dtype dtype) {
  int64_t size = (int64_t)(buffer->bytes / neap_dtype_size(dtype));
  const value *memory = scratch_new(t, dtype, &(shape){1, {extent_like(t, size)}}, self->is_on_gpu);
  if (buffer->data && size > MOST_CONSTANTS) exit_now(t, REASON_OPERAND);
  for (int64_t i = 0; buffer->data && i < size && t->is_reachable; i++) {
    value element = *memory;
    element.parts[PART_OFFSET] = emit_integer(t, i);
    view_store(t, &element, constant_of(t, dtype, buffer->data, i));
  }
  return memory;
}

static const value *memory_at(translator *t, template *self, const buffer *buffer, neap_dtype dtype,
                              const region *r) {
  understudy *own = understudy_of(t, self, buffer);
  if (!own->memory)
    own->memory =
        own->whole ? term_force(t, own->whole) : new_memory(t, self, buffer, dtype_of_parts(dtype));
  value memory = *(dtype_is_complex(dtype) ? own->memory : view_part(t, own->memory, REAL_PART));
  int64_t origin = own->origin * (memory.dtype == own->memory->dtype ? 1 : COMPLEX_PARTS);
  if (dtype_of_parts(memory.dtype) != dtype_of_parts(dtype) || dtype_is_narrow(dtype))
    exit_now(t, REASON_DTYPE);
  memory.dtype = (uint8_t)dtype; /* a new complex array lies in real scratch, from its start */
  return view_of_region(t, memory, r->offset - origin, r);
}

static const value *memory_of(translator *t, template *self, const tape_operand *at) {
  return memory_at(t, self, at->buffer, at->dtype, &at->region);
}

/* Whether the term broadcasts to just these elements of its buffer. */
static bool is_read_whole(translator *t, const term *whole, const region *r, const buffer *buffer) {
  shape read = shape_of_region(t, r);
  bool fits = fills_in_order(r, whole->dtype, buffer) && whole->shape.ndim <= r->ndim;
  for (int back = 1; fits && back <= whole->shape.ndim; back++)
    fits = whole->shape.extents[whole->shape.ndim - back] == read.extents[r->ndim - back];
  return fits;
}

/* Unlike term_of_array, it leaves a 0-d view as one. */
static term *term_of_memory(translator *t, const value *view) {
  return term_new(t, (term){TERM_VIEW, view->dtype, shape_of(view), view->is_on_gpu, .view = view});
}

/* The result broadcasts to the node's shape. */
static term *read_operand(translator *t, template *self, const tape_operand *at) {
  if (dtype_is_narrow(at->dtype)) exit_now(t, REASON_DTYPE);
  if (at->role == OPERAND_SCALAR)
    return term_new(t, (term){TERM_SCALAR, at->dtype, .is_on_gpu = self->is_on_gpu,
                              .scalar = constant_of(t, at->dtype, &at->region.offset, 0)});
  int64_t extents[NEAP_MAX_AXES];
  region r = without_repeats(at->region, extents);
  if (at->role == OPERAND_POSITIONS) {
    value origin = {VALUE_ARRAY, .parts[PART_OFFSET] = emit_integer(t, 0)};
    const value *view = view_of_region(t, origin, r.offset, &r);
    return term_new(
        t, (term){TERM_POSITIONS, NEAP_INT64, shape_of(view), self->is_on_gpu, .view = view});
  }
  understudy *own = understudy_of(t, self, at->buffer);
  term *whole = own->whole;
  own->was_read = true;
  bool is_repeated = !regions_identical(&r, &at->region);
  bool is_pair = whole && whole->kind == TERM_PAIR;
  int64_t strides[NEAP_MAX_AXES];
  region elements = is_pair ? around_parts(r, strides) : r;
  bool is_all = whole && !is_repeated && is_read_whole(t, whole, &elements, at->buffer);
  if (is_all || (whole && !whole->shape.ndim && (!is_pair || is_single(&r))))
    return is_pair ? pair_part(t, whole, (int)(r.offset % COMPLEX_PARTS)) : whole;
  return term_of_array(t, memory_at(t, self, at->buffer, at->dtype, &r));
}

/* No term may be left that reads what is about to change. */
static const value *open_for_writing(translator *t, template *self, const tape_operand *at) {
  const value *target = memory_of(t, self, at);
  understudy *own = understudy_of(t, self, at->buffer);
  own->whole = NULL;
  if (own->is_argument && (array_is_temporary(t, target) || !own->memory->ndim))
    exit_now(t, REASON_CHECKED);
  if (own->is_argument) exit_expect_effect(t);
  for (int n = 0; n < self->buffers.count && (own->was_read || own->is_argument); n++) {
    understudy *other = &self->buffers.items[n];
    if (other->whole && other->whole->shape.ndim) other->memory = term_force(t, other->whole);
    if (other != own && other->is_argument && other->memory &&
        arrays_may_overlap(t, target->arrays, other->memory->arrays))
      exit_now(t, REASON_OPERAND);
  }
  return target;
}

static void close_after_writing(translator *t, template *self, const tape_operand *at) {
  if (understudy_of(t, self, at->buffer)->is_argument) exit_note_effect(t);
}

static term *cast(translator *t, term *from, neap_dtype dtype) {
  if (from->dtype == NEAP_UINT64 && dtype_is_float(dtype)) exit_now(t, REASON_DTYPE);
  if (dtype_is_narrow(dtype)) exit_now(t, REASON_DTYPE);
  return term_cast(t, from, dtype);
}

/* False if the part must go to memory. */
static bool keep_part(translator *t, template *self, const tape_operand *at, term *source,
                      shape as) {
  int64_t strides[NEAP_MAX_AXES];
  region elements = around_parts(at->region, strides);
  neap_dtype dtype = neap_result_type(2, (neap_dtype[]){at->dtype, NEAP_COMPLEX64});
  if (at->role != OPERAND_RESULT_PART || !fills_in_order(&elements, dtype, at->buffer))
    return false;
  if (is_single(&elements)) as.ndim = 0;
  if (!shape_is_same(&source->shape, &as)) source = term_as_new(t, source, &as);
  understudy *own = understudy_of(t, self, at->buffer);
  if (at->joins_previous) own->whole = pair_new(t, dtype, own->real_parts, source, &as);
  own->real_parts = source;
  return true;
}

static void write_operand(translator *t, template *self, const tape_operand *at, term *source) {
  tape_operand target = *at;
  int64_t extents[NEAP_MAX_AXES];
  target.region = without_repeats(at->region, extents);
  source = cast(t, source, at->dtype);
  if (!t->is_reachable) return;
  shape as = shape_of_region(t, &target.region);
  if (at->role == OPERAND_RESULT && fills_in_order(&target.region, at->dtype, at->buffer)) {
    if (at->buffer->bytes == neap_dtype_size(at->dtype)) as.ndim = 0;
    if (!shape_is_same(&source->shape, &as)) source = term_as_new(t, source, &as);
    understudy_of(t, self, at->buffer)->whole = source;
    return;
  }
  if (keep_part(t, self, &target, source, as)) return;
  view_assign(t, open_for_writing(t, self, &target), source);
  close_after_writing(t, self, at);
}

/* ---- Nodes ---- */

typedef struct node {
  node_signature is;
  const tape_operand *operands;
  int count; /* without a fault's origin */
  shape shape;
} node;

static term *map(translator *t, int op, neap_dtype type, term *const *operands) {
  return term_map(t, neap_loop_op(op), type, operands);
}

static void translate_map(translator *t, template *self, const node *at) {
  term *in[OP_MAX_ARITY] = {read_operand(t, self, &at->operands[1])};
  for (int n = 1; n < at->count; n++) {
    if (n > 1) in[n - 1] = read_operand(t, self, &at->operands[n]);
    if (at->is.op != OP_WHERE || n > 1) in[n - 1] = cast(t, in[n - 1], at->is.type);
  }
  write_operand(t, self, at->operands,
                at->is.op == OP_COPY ? term_as_new(t, in[0], &in[0]->shape)
                                     : map(t, at->is.op, at->is.type, in));
}

static void translate_draw(translator *t, template *self, const node *at) {
  enum { POSITIONS = 1, NUMBER = 3, PARAMETERS };
  term *given[SAMPLER_MAX_PARAMETERS] = {0};
  for (int n = PARAMETERS; n < at->count; n++)
    given[n - PARAMETERS] = read_operand(t, self, &at->operands[n]);
  if (!self->seed || at->operands[POSITIONS].region.offset) exit_now(t, REASON_OPTIONS);
  loop_value number =
      BINARY(t, ADD, self->first_draw, emit_integer(t, at->operands[NUMBER].region.offset));
  if (!t->is_reachable) return;
  write_operand(t, self, at->operands,
                draw_term(t, at->is.op, self->seed, number, given, &at->shape, self->is_on_gpu));
}

static void translate_reduce(translator *t, template *self, const node *at) {
  term *x = cast(t, read_operand(t, self, &at->operands[1]), at->is.type);
  if (x->dtype == NEAP_UINT64) exit_now(t, REASON_DTYPE);
  options how = {at->is.reduced, .keeps_axes = at->is.reduced + 1 != 1 << at->is.ndim};
  if (!t->is_reachable) return;
  if (!shape_is_same(&x->shape, &at->shape)) x = term_as_new(t, x, &at->shape);
  write_operand(t, self, at->operands, reduce_widely(t, at->is.op, x, how));
}

static void translate_check(translator *t, template *self, const node *at) {
  static const neap_dtype types[] = {
      NEAP_BOOL,
#define FAULT(id, type, ...) NEAP_##type,
#include "kernels/faults.def"
  };
  term *a = cast(t, read_operand(t, self, &at->operands[0]), types[at->is.fault]);
  term *b = cast(t, read_operand(t, self, &at->operands[1]), types[at->is.fault]);
  sweep over = sweep_open(t, &at->shape, LOOP_UNORDERED);
  loop_value first = term_element(t, a, at->shape.ndim, over.index);
  exit_if(t,
          EMIT(t, FAULT_HOLDS, BOOL, at->is.fault, first,
               term_element(t, b, at->shape.ndim, over.index)),
          REASON_CHECKED);
  sweep_close(t, &over);
}

/* Of the indices from operand `first` on. Exits unless each is in range. */
static term *read_offsets(translator *t, template *self, const node *at, int first) {
  term *offsets = term_of_scalar(t, NEAP_INT64, emit_integer(t, 0));
  for (const tape_operand *ids = at->operands + first; ids < at->operands + at->count; ids += 3) {
    term *given[OP_MAX_ARITY] = {
        read_operand(t, self, ids),
        term_of_scalar(t, NEAP_INT64, extent_like(t, ids[1].region.offset))};
    term *index = map(t, at->is.op, NEAP_INT64, given);
    sweep over = sweep_open(t, &index->shape, LOOP_UNORDERED);
    exit_if(
        t, BINARY(t, LT, term_element(t, index, index->shape.ndim, over.index), emit_integer(t, 0)),
        REASON_CHECKED);
    sweep_close(t, &over);
    term *stride = term_of_scalar(t, NEAP_INT64, extent_like(t, ids[2].region.offset));
    offsets = map(t, OP_AFFINE, NEAP_INT64, (term *[]){index, stride, offsets});
  }
  return offsets;
}

static void translate_offsets(translator *t, template *self, const node *at) {
  write_operand(t, self, at->operands, read_offsets(t, self, at, 2));
}

static void translate_gather(translator *t, template *self, const node *at) {
  term *picked = term_of_memory(t, memory_of(t, self, &at->operands[1]));
  understudy_of(t, self, at->operands[1].buffer)->was_read = true;
  picked->operands[0] = read_offsets(t, self, at, 3);
  write_operand(t, self, at->operands, term_as_new(t, picked, &at->shape));
}

/* In order, with `values` giving the shape. */
static void scatter(translator *t, template *self, const tape_operand *to, term *offsets,
                    term *values, const shape *over_all, bool adds) {
  values = cast(t, values, to->dtype);
  if (adds && to->dtype != NEAP_FLOAT64 && to->dtype != NEAP_INT64) exit_now(t, REASON_DTYPE);
  const value *target = open_for_writing(t, self, to);
  if (!t->is_reachable) return;
  sweep over = sweep_open(t, over_all, 0);
  value element = view_at(t, target, over_all->ndim, over.index);
  element.parts[PART_OFFSET] = BINARY(t, ADD, element.parts[PART_OFFSET],
                                      term_element(t, offsets, offsets->shape.ndim, over.index));
  loop_value v = term_element(t, values, over_all->ndim, over.index);
  if (adds)
    v = emit_pure(t, to->dtype == NEAP_INT64 ? LOOP_ADD : LOOP_FADD, view_load(t, &element), v);
  view_store(t, &element, v);
  sweep_close(t, &over);
  close_after_writing(t, self, to);
}

static void translate_scatter(translator *t, template *self, const node *at) {
  term *offsets = term_as_new(t, read_offsets(t, self, at, 3), &at->shape);
  scatter(t, self, at->operands, offsets, read_operand(t, self, &at->operands[1]), &at->shape,
          false);
}

/* Roughly, in additions. */
static double work_of_call(const node *at) {
  double largest = 0, length = 1;
  for (const tape_operand *x = at->operands; x < at->operands + at->count; x++) {
    double size = 1;
    for (int axis = 0; x->buffer && axis < x->region.ndim; axis++)
      size *= (double)x->region.shape[axis];
    if (size <= largest) continue;
    largest = size;
    length = x->buffer ? (double)x->region.shape[x->region.ndim - 1] : 1;
    if (x->buffer && x->region.ndim > 3) length *= (double)x->region.shape[2]; /* of pairs */
  }
  if (at->is.op == CALL_CORRELATE)
    return largest * (double)at->operands[2].region.shape[0] * STATEMENT_BLAS_COST;
  if (at->is.op == CALL_FFT) return largest * log2(largest + 1);
  if (at->is.op == CALL_MATMUL) return largest * length * STATEMENT_BLAS_COST;
  return largest * (STATEMENT_LIBRARY_COST + (at->is.op == CALL_DECOMPOSE ? 2 * length : 0));
}

static void translate_library_call(translator *t, template *self, const node *at) {
  const tape_operand *given = at->operands;
  if (at->is.op == CALL_SCATTER || at->is.op == CALL_SCATTER_ADD) {
    term *values = term_of_memory(t, memory_of(t, self, &given[2]));
    scatter(t, self, given, term_of_memory(t, memory_of(t, self, &given[1])), values,
            &values->shape, at->is.op == CALL_SCATTER_ADD);
    return;
  }
  backend_operand operands[CALL_MAX_OPERANDS] = {0};
  for (int n = 0; n < at->count; n++) {
    bool is_written = operand_writes(&given[n]);
    if (is_written && understudy_of(t, self, given[n].buffer)->is_argument)
      exit_now(t, REASON_OPERAND);
    operands[n] =
        given[n].buffer
            ? (backend_operand){(is_written ? open_for_writing : memory_of)(t, self, &given[n]),
                                is_written, 0}
            : (backend_operand){.bits = emit_integer(t, given[n].region.offset)};
  }
  bool needs_cpu = at->is.op == CALL_DECOMPOSE &&
                   given[at->count - 2].region.offset == DECOMPOSE_GENERAL_EIGEN; /* its kind */
  if (at->is.fault || at->is.op == CALL_TRANSFER ||
      (needs_cpu && (self->is_on_gpu || t->runs_on_gpu)))
    exit_now(t, REASON_OPERAND);
  backend_call(t, at->is.op, operands, at->count, emit_float(t, work_of_call(at)));
}

void template_translate(translator *t, template *self, const tape_range *nodes) {
  static void (*const by_kind[])(translator *, template *, const node *) = {
      [NODE_MAP] = translate_map,         [NODE_DRAW] = translate_draw,
      [NODE_REDUCE] = translate_reduce,   [NODE_CHECK] = translate_check,
      [NODE_OFFSETS] = translate_offsets, [NODE_GATHER] = translate_gather,
      [NODE_SCATTER] = translate_scatter, [NODE_CALL] = translate_library_call};
  for (uint32_t n = 0; n < nodes->node_count && t->is_reachable; n++) {
    const tape_node *given = &nodes->nodes[n];
    node at = {given->signature, range_operands_of(nodes, given),
               given->count - (given->signature.fault != FAULT_NONE),
               shape_of_region(t, &(region){0, given->shape, NULL, given->signature.ndim})};
    if (at.is.kind != NODE_MAP) formulas_force(t, t->frame->pc + 1);
    t->load.operations += n > 0;
    t->saving += SAVED_BY_OPERATION;
    by_kind[at.is.kind](t, self, &at);
  }
}

/* ---- Results ---- */

const value *template_result(translator *t, template *self, const thing *result) {
  const neap_array *x = result->array;
  region r = region_of(x);
  understudy *own = understudy_of(t, self, x->buffer);
  bool is_argument = own->is_argument;
  if (!dtype_is_compiled(dtype_of_parts(x->dtype))) return exit_now(t, REASON_DTYPE);
  if (!x->ndim && (result->is_created || (is_argument && own->memory)))
    return exit_now(t, REASON_OPERAND);
  bool is_plain = !is_argument && !result->is_copy && !x->read_only && own->whole &&
                  own->whole->shape.ndim == x->ndim;
  if ((is_plain || (!x->ndim && own->whole)) && own->whole->dtype == x->dtype &&
      is_read_whole(t, own->whole, &r, x->buffer))
    return term_result(t, own->whole);
  value view = *memory_at(t, self, x->buffer, x->dtype, &r);
  if (!x->ndim) return term_result(t, pair_or_term_of(t, value_new(t, view)));
  view.parts[PART_IS_WHOLE] = emit_integer(t, false);
  view.is_copy = result->is_copy || (is_argument && view.is_copy);
  view.is_view = false;
  view.is_read_only = x->read_only;
  return value_new(t, view);
}
