/* The CPU's entries in the back-end table. Its work is done by the time that each returns. */
#include "base/clock.h"
#include "base/instruction_set.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include "cpu/blas.h"
#include "cpu/fftw.h"
#include "cpu/job.h"
#include "cpu/stack.h"
#include "device/info.h"
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)(2 * MIB))

static neap_status compile(cpu *cpu, program *program) {
  neap_stats *stats = cpu->backend.services->stats;
  if (program->compiled) {
    stats->cache_hits++;
    return NEAP_OK;
  }
  int64_t start = clock_nanoseconds();
  program->compiled = cpu_compile(program);
  cpu->backend.compile_time += clock_nanoseconds() - start;
  if (!program->compiled) return services_out_of_memory(cpu->backend.services);
  stats->compiles++;
  return NEAP_OK;
}

static bool is_ruled_out(const uint8_t *predicate) {
  return predicate && !*predicate;
}

static neap_status cpu_run(backend *self, const launch *launches, int count, batch_kind kind) {
  neap_status status = NEAP_OK;
  self->services->stats->launches += kind == BATCH_STRAIGHT ? count : 1;
  for (const launch *at = launches; at < launches + count && !status; at++) {
    status = compile((cpu *)self, at->program);
    if (!status && !is_ruled_out((const uint8_t *)(uintptr_t)at->predicate))
      status = cpu_run_launch((cpu *)self, at);
  }
  return status;
}

static neap_status cpu_call(backend *self, const call *call) {
  self->services->stats->launches++;
  if (is_ruled_out(call->predicate)) return NEAP_OK;
  return cpu_dispatch((cpu *)self, call);
}

static neap_status cpu_read(backend *self, void *target, const void *source, size_t bytes) {
  (void)self;
  memcpy(target, source, bytes);
  return NEAP_OK;
}

static neap_status cpu_wait(backend *self, bool interruptible) {
  (void)interruptible;
  (void)self;
  return NEAP_OK;
}

/* Memory checkers see the edges only of what malloc gives. */
static bool is_mapped(const backend *self, size_t bytes) {
  return bytes >= CPU_LEAST_MAPPED_BYTES && !(self->services->settings->disabled & PASS_POOL);
}

/* Huge pages spare a walk down a column one TLB miss for each element. They need an aligned start,
 * so a little more is mapped, and the ends are given back. */
static char *map_pages(size_t bytes) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), spare = bytes >= HUGE_PAGE ? HUGE_PAGE : 0;
  bytes += -bytes % page;
  char *start =
      mmap(NULL, bytes + spare, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return NULL;
  if (!spare) return start;
  size_t skipped = -(uintptr_t)start % HUGE_PAGE;
  /* Failure costs only addresses, or speed. */
  if (skipped) (void)munmap(start, skipped);
  (void)munmap(start + skipped + bytes, spare - skipped);
  (void)madvise(start + skipped, bytes, MADV_HUGEPAGE);
  return start + skipped;
}

static neap_status cpu_allocate(backend *self, neap_device place, size_t bytes, char **address) {
  (void)place;
  void *memory = NULL;
  if (is_mapped(self, bytes))
    memory = map_pages(bytes);
  else if (posix_memalign(&memory, 256, bytes))
    return NEAP_ERROR_MEMORY;
  *address = memory;
  return memory ? NEAP_OK : NEAP_ERROR_MEMORY;
}

static void cpu_deallocate(backend *self, neap_device place, char *address, size_t bytes) {
  (void)place;
  if (is_mapped(self, bytes))
    (void)munmap(address, bytes);
  else
    free(address);
}

/* All of the machine's memory: what others use now, they may give up. */
static size_t cpu_free_bytes(backend *self) {
  (void)self;
  long pages = sysconf(_SC_PHYS_PAGES), page_bytes = sysconf(_SC_PAGESIZE);
  return pages > 0 && page_bytes > 0 ? (size_t)pages * (size_t)page_bytes : SIZE_MAX;
}

static void cpu_forget_program(backend *self, program *program) {
  (void)self;
  free(program->compiled);
}

static void cpu_close(backend *self) {
  cpu *cpu = (struct cpu *)self;
  thread_pool_close(cpu->pool);
  for (size_t i = 0; i < cpu->workers.count; i++) {
    free(cpu->workers.items[i]->registers);
    free(cpu->workers.items[i]);
  }
  free(cpu->workers.items);
  free(cpu->actions.items);
  free(cpu->values.items);
  free(cpu->constants.items);
  free(cpu->partials.items);
  stack_free(cpu->spare_stack);
  fftw_close(cpu);
  free(cpu);
}

static void cpu_describe(backend *self, text *out) {
  cpu *cpu = (struct cpu *)self;
  int threads = thread_pool_size(cpu->pool);
  text_add(out, INFO_TITLE "%s instructions, %d thread%s\n", "CPU", cpu->instruction_set, threads,
           threads == 1 ? "" : "s");
  blas_describe(cpu, out);
  fftw_describe(cpu, out);
}

#define ADD_LOOPS(isa, loops)                                                                      \
  (loops_add_maps_##isa(loops), loops_add_pairs_##isa(loops), loops_add_casts_##isa(loops),        \
   loops_add_reductions_##isa(loops), loops_add_moves_##isa(loops),                                \
   loops_add_triangle_##isa(loops), loops_add_sparse_##isa(loops),                                 \
   loops_add_correlations_##isa(loops))

/* Returns the name of their instruction set. */
static const char *choose_loops(cpu_loops *loops, unsigned disabled) {
#ifdef __x86_64__
  instruction_set best = best_instruction_set(disabled);
  if (best == ISA_AVX512) return ADD_LOOPS(avx512, loops), "AVX-512";
  if (best == ISA_AVX2) return ADD_LOOPS(avx2, loops), "AVX2";
#endif
  (void)disabled;
  return ADD_LOOPS(baseline, loops), "baseline";
}

static const backend_table table = {.run = cpu_run,
                                    .call = cpu_call,
                                    .read = cpu_read,
                                    .wait = cpu_wait,
                                    .allocate = cpu_allocate,
                                    .deallocate = cpu_deallocate,
                                    .free_bytes = cpu_free_bytes,
                                    .forget_program = cpu_forget_program,
                                    .close = cpu_close,
                                    .describe = cpu_describe};

neap_status cpu_open(const services *services, backend **out) {
  cpu *made = calloc(1, sizeof *made);
  if (!made) return services_out_of_memory(services);
  made->backend = (backend){.table = &table, .services = services, .faults = &made->faults};
  made->instruction_set = choose_loops(&made->loops, services->settings->disabled);
  made->pool = thread_pool_open(services->settings->threads);
  if (!made->pool) {
    free(made);
    return services_out_of_memory(services);
  }
  *out = &made->backend;
  return NEAP_OK;
}

struct thread_pool *cpu_thread_pool(backend *self) {
  return ((cpu *)self)->pool;
}
