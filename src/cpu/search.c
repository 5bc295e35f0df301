/* CALL_SEARCH. Several binary searches go in step, with no branch, so that their loads overlap. */
#include "base/numeric.h"
#include "base/thresholds.h"
#include "cpu/call.h"
#include "cpu/keys.h"

#define TOGETHER 16

typedef struct searching {
  const char *sorted, *values;
  int64_t *positions;
  int64_t length, stride, count;
  sort_order order;
  int size;
  bool right;
} searching;

SPECIALISED void search_together(int size, searching job, int64_t first, int count) {
  uint64_t sought[TOGETHER];
  int64_t before[TOGETHER] = {0};
  for (int k = 0; k < count; k++) sought[k] = key_at(size, job.values, first + k, job.order);
  for (int64_t left = job.length; left > 0; left /= 2) {
    for (int k = 0; k < count; k++) {
      uint64_t middle = key_at(size, job.sorted, (before[k] + left / 2) * job.stride, job.order);
      int64_t passes = job.right ? middle <= sought[k] : middle < sought[k];
      before[k] += -passes & (left - left / 2);
    }
  }
  for (int k = 0; k < count; k++) job.positions[first + k] = before[k] + 1;
}

static void search_some(void *data, int member, int64_t task) {
  (void)member;
  const searching *job = data;
  int64_t end = lesser((task + 1) * SEARCH_TASK_VALUES, job->count);
  for (int64_t first = task * SEARCH_TASK_VALUES; first < end; first += TOGETHER)
    BY_SIZE(search_together, job->size, *job, first, (int)lesser(TOGETHER, end - first));
}

neap_status cpu_search(cpu *cpu, const call *call) {
  const call_operand *sorted = &call->operands[1], *values = &call->operands[2];
  searching job = {.sorted = sorted->data,
                   .values = values->data,
                   .positions = (int64_t *)call->operands[0].data,
                   .length = sorted->shape[0],
                   .stride = sorted->strides[0],
                   .count = values->shape[0],
                   .order = sort_order_of(values->dtype, false),
                   .size = dtype_size(values->dtype),
                   .right = call->operands[3].bits};
  thread_pool_run(cpu->pool, search_some, &job, divide_up(job.count, SEARCH_TASK_VALUES));
  return NEAP_OK;
}
