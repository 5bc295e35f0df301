/* CALL_CORRELATE. The tasks depend only on the sizes, so any number of threads gives the same bits.
 */
#include "device/correlate.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include "cpu/call.h"

typedef struct job {
  correlation of;
  correlate_loop *loop;
  int64_t share; /* of the results, for each task */
} job;

static void correlate_some(void *data, int member, int64_t task) {
  (void)member;
  const job *job = data;
  job->loop(&job->of, task * job->share, lesser((task + 1) * job->share, job->of.count));
}

neap_status cpu_correlate(cpu *cpu, const call *call) {
  job job = {correlation_of(call), .loop = cpu->loops.correlate[call->operands[0].dtype]};
  job.share = LANES * divide_up(CORRELATE_TASK_TERMS / LANES, job.of.tap_count);
  thread_pool_run(cpu->pool, correlate_some, &job, divide_up(job.of.count, job.share));
  return NEAP_OK;
}
