#include "cuda/hazard.h"
#include "cuda/step.h"

static const memory_access anything = {0, UINT64_MAX, NULL, -1, 1, true};

static memory_access access_of(const launch *launch, const instruction *at, bool by_position) {
  if (at->code == CODE_GATHER || at->code == CODE_SCATTER)
    return (memory_access){0, UINT64_MAX, NULL, -1, 1, at->code == CODE_SCATTER};
  region_span span = step_access_span(launch, at->slot);
  uint64_t base = launch->bases[at->slot];
  int size = dtype_size(at->dtype);
  bool known = by_position && at->code != CODE_REDUCE;
  return (memory_access){
      base + span.low * size, base + (span.high + 1) * size, launch, known ? at->slot : -1, size,
      instruction_writes(at)};
}

static region region_in(const memory_access *at) {
  const launch *launch = at->launch;
  return (region){(int64_t)(launch->bases[at->access] / at->size), launch->extents,
                  launch_strides(launch, at->access), launch->rank};
}

/* Identical regions need no barrier: each thread meets only what it touched itself. */
static bool conflict(const memory_access *a, const memory_access *b) {
  if ((!a->writes && !b->writes) || a->end <= b->low || b->end <= a->low) return false;
  if (a->access < 0 || b->access < 0 || a->size != b->size) return true;
  region first = region_in(a), second = region_in(b);
  return regions_relate(&first, &second) == REGIONS_OVERLAP;
}

static int list_accesses(const launch *launch, bool by_position, memory_access *accesses) {
  const program *program = launch->program;
  int count = 0;
  if (launch->predicate)
    accesses[count++] =
        (memory_access){launch->predicate, launch->predicate + 1, NULL, -1, 1, false};
  for (const instruction *at = program->code; at < program->code + program->length; at++) {
    if (at->slot_kind != SLOT_ACCESS || at->code == CODE_POSITION || !launch->bases[at->slot] ||
        instruction_reaches_host(at))
      continue;
    if (count == MOST_TRACKED_ACCESSES) {
      accesses[0] = anything;
      return 1;
    }
    accesses[count++] = access_of(launch, at, by_position);
  }
  return count;
}

bool hazards_add(hazards *since, const launch *launch, bool by_position) {
  memory_access accesses[MOST_TRACKED_ACCESSES];
  int count = list_accesses(launch, by_position, accesses);
  bool barrier = since->count + count > MOST_TRACKED_ACCESSES;
  for (int old = since->count - 1; old >= 0 && !barrier; old--)
    for (int i = 0; i < count && !barrier; i++)
      barrier = conflict(&since->accesses[old], &accesses[i]);
  if (barrier) since->count = 0;
  memcpy(since->accesses + since->count, accesses, count * sizeof *accesses);
  since->count += count;
  return barrier;
}
