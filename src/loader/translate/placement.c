/* Where a loop with array statements runs: on one core of the CPU, as one kernel on the GPU, or on
 * the tape, which has threads and tuned kernels, but pays for each operation and each wait.
 *
 * Each is given a time for an iteration, in the CPU's additions. A team's statements are written
 * otherwise than the CPU's, so the loop is translated for the CPU first, and then if that is not
 * quick anyway, for a team. The guard tests the sizes that the choice was made for. */
#include "base/thresholds.h"
#include "loader/translate/statements.h"
#include "loop/evaluate.h"

static double sample_of(const translator *t, loop_value invariant) {
  int64_t bits;
  emit_sample(t, invariant, &bits);
  return double_from_bits(bits);
}

/* Gives whether it is at most that. */
static bool assume_side_of(translator *t, loop_value measure, double bound) {
  return emit_assume_as_now(t, BINARY(t, FLE, measure, emit_float(t, bound)));
}

static void assume_like_load(translator *t) {
  const loop_value measures[] = {t->load.work, t->load.widest, t->load.serial};
  for (size_t n = 0; n < sizeof measures / sizeof *measures; n++) {
    double now = sample_of(t, measures[n]);
    emit_assume(t, BINARY(t, FLE, measures[n], emit_float(t, now * STATEMENT_LIKE_LOADS)));
    emit_assume(t, BINARY(t, FLE, emit_float(t, now / STATEMENT_LIKE_LOADS), measures[n]));
  }
}

/* ---- What a loop has in it ---- */

typedef struct devices {
  bool has_cpu, has_gpu;
} devices;

static devices find_devices(const translator *t) {
  devices all = {0};
  for (int n = 0; n < t->out->fetch_count; n++) {
    const sighting *seen = &t->fetches[n].seen;
    if (seen->kind == SEEN_ARRAY) *(seen->is_on_gpu ? &all.has_gpu : &all.has_cpu) = true;
  }
  for (int n = 0; n < t->sites.count; n++)
    *(t->sites.items[n].is_on_gpu ? &all.has_gpu : &all.has_cpu) = true;
  return all;
}

/* The code outside all sweeps, which every thread of a team would run. */
typedef struct scalar_code {
  bool needs_cpu; /* for the host; or for a loop over elements, which may be a parallel region */
  /* The host queues all of a team's library calls in each round, so they must come together. */
  bool has_scattered_calls;
  int cost, accesses;
} scalar_code;

static bool is_beyond_team(loop_op op) {
  return loop_traits(op) & LOOP_ON_HOST && op != LOOP_XOSHIRO &&
         (op < LOOP_CALL || op > LOOP_LIBRARY);
}

static scalar_code survey_scalar_code(const translator *t) {
  scalar_code found = {0};
  int sweeps = 0;
  bool is_plain_loop = false; /* so far, the latest to open */
  bool has_call = false, has_parted = false;
  for (loop_value v = 1; v < t->code.count; v++) {
    const loop_instruction *at = emit_definition(t, v);
    bool is_control = at->op == LOOP_JUMP || at->op == LOOP_JUMP_IF || at->op == LOOP_LABEL;
    if (at->op == LOOP_LOOP) {
      is_control = is_plain_loop = !(at->bits & LOOP_SWEEP);
      sweeps += !is_plain_loop;
    } else if (at->op == LOOP_END) {
      found.needs_cpu |= is_plain_loop;
      is_control = !sweeps;
      sweeps -= sweeps > 0;
    } else if (!sweeps && !t->code.items[v].is_invariant) {
      found.needs_cpu |= is_beyond_team(at->op);
      found.cost += loop_signature_of(at->op).cost;
      found.accesses += at->op == LOOP_LOAD || at->op == LOOP_STORE;
    }
    has_parted |= has_call && is_control && !t->code.items[v].is_within_statement;
    has_call |= at->op == LOOP_LIBRARY;
    found.has_scattered_calls |= at->op == LOOP_LIBRARY && has_parted;
  }
  return found;
}

/* ---- Times ---- */

static double own_work(const translator *t) {
  return sample_of(t, t->load.work) - sample_of(t, t->load.in_library) +
         sample_of(t, t->load.strided) * STATEMENT_STRIDED_COST;
}

static double time_on_cpu(const translator *t) {
  double slow = sample_of(t, t->load.unvectorised);
  return (own_work(t) - slow) / STATEMENT_VECTOR_SPEED + slow + sample_of(t, t->load.in_library);
}

static double work_of_each_block(const translator *t) {
  double blocks = sample_of(t, t->load.widest) / STATEMENT_FEWEST_GRID_THREADS + 1;
  return own_work(t) / fmin(blocks, STATEMENT_MOST_BLOCKS);
}

static double time_in_library(const translator *t) {
  return t->load.calls * STATEMENT_LAUNCH_TIME +
         sample_of(t, t->load.in_library) / STATEMENT_LIBRARY_SPEED;
}

/* Unless it waits, the host records while the GPU works. */
static double time_on_tape(const translator *t) {
  const statement_load *load = &t->load;
  double launches = 2.0 * load->calls; /* each, and the work before it */
  double host = load->operations * STATEMENT_OPERATION_TIME + launches * STATEMENT_LAUNCH_TIME;
  double device = load->meetings * STATEMENT_TAPE_MEETING_TIME +
                  work_of_each_block(t) / STATEMENT_TAPE_SPEED + time_in_library(t);
  return load->waits ? host + device + load->waits * STATEMENT_WAIT_TIME : fmax(host, device);
}

static double time_on_team(const translator *t, scalar_code scalar, bool is_grid) {
  const statement_load *load = &t->load;
  double meeting = is_grid ? STATEMENT_GRID_MEETING_TIME : STATEMENT_BLOCK_MEETING_TIME;
  return (is_grid ? work_of_each_block(t) : own_work(t)) / STATEMENT_TEAM_SPEED +
         (load->meetings + scalar.accesses / 4.0) * meeting +
         (load->depth + scalar.cost) * STATEMENT_DEPENDENT_TIME +
         sample_of(t, load->serial) * STATEMENT_SERIAL_TIME + load->calls * STATEMENT_LAUNCH_TIME +
         time_in_library(t);
}

/* ---- Choosing ---- */

/* The least power of two from `least` to `most` that is at least `wanted`, or else `most`. */
static int32_t power_for(double wanted, int32_t least, int32_t most) {
  while (least < most && least < wanted) least *= 2;
  return least;
}

static loop_team choose_team(const translator *t, double time, bool is_grid) {
  enum { WARP = 32 };
  double widest = sample_of(t, t->load.widest);
  loop_team team = {1, power_for(widest, WARP, STATEMENT_MOST_THREADS),
                    (int64_t)(STATEMENT_LONGEST_LAUNCH / (time + 1)) + 1};
  if (!is_grid) return team;
  team.threads = power_for(widest / STATEMENT_MOST_BLOCKS, STATEMENT_FEWEST_GRID_THREADS,
                           STATEMENT_MOST_THREADS);
  team.blocks = power_for(widest / team.threads, 1, STATEMENT_MOST_BLOCKS);
  return team;
}

static void settle_off_team(translator *t) {
  assume_like_load(t);
  if (!t->placing.cpu_pays) translate_refuse(t, REASON_WIDE);
}

static void weigh_for_team(translator *t) {
  scalar_code scalar = survey_scalar_code(t);
  double on_block = time_on_team(t, scalar, false), on_grid = time_on_team(t, scalar, true);
  bool is_grid = t->site->prefers_gpu ? sample_of(t, t->load.widest) > STATEMENT_FEWEST_GRID_THREADS
                                      : on_grid < on_block;
  double time = is_grid ? on_grid : on_block;
  if (t->repeats && !scalar.has_scattered_calls &&
      (t->site->prefers_gpu || time < t->placing.best_time)) {
    t->out->program.team = choose_team(t, time, is_grid);
    assume_like_load(t);
    return;
  }
  t->runs_on_gpu = false;
  t->placing.has_lost = true;
  translate_afresh(t);
}

/* Native code gains nothing on draws and elementary functions, which the tape's threads share. */
static bool has_little_to_share(translator *t) {
  double recording = t->load.operations * STATEMENT_OPERATION_TIME;
  return assume_side_of(t, t->load.unvectorised,
                        fmax(STATEMENT_MOST_UNSHARED_WORK, STATEMENT_SHARING_GAIN * recording));
}

static void weigh_for_cpu(translator *t) {
  devices used = find_devices(t);
  bool suits_core = assume_side_of(t, t->load.largest, STATEMENT_LARGEST_WORK);
  if (!used.has_gpu ||
      (!t->site->prefers_gpu && assume_side_of(t, t->load.work, STATEMENT_LEAST_GPU_WORK))) {
    if (!suits_core || !has_little_to_share(t)) translate_refuse(t, REASON_WIDE);
    return;
  }
  double on_cpu = time_on_cpu(t), on_tape = time_on_tape(t);
  t->placing.cpu_pays = suits_core && on_cpu <= on_tape;
  t->placing.best_time = t->placing.cpu_pays ? on_cpu * STATEMENT_TEAM_MARGIN : on_tape;
  if (t->placing.has_lost || used.has_cpu || survey_scalar_code(t).needs_cpu)
    return settle_off_team(t);
  t->runs_on_gpu = true;
  translate_afresh(t);
}

void statements_weigh(translator *t) {
  t->is_reachable = true;
  if (t->runs_on_gpu)
    weigh_for_team(t);
  else if (t->repeats)
    weigh_for_cpu(t);
  if (t->repeats && arrays_may_overlap(t, t->arrays_boxed, t->arrays_written))
    translate_refuse(t, REASON_WHOLE_ARRAY);
}
