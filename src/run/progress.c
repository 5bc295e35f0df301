/* Events go into the GPU's stream only when the host asks, so a program that never does pays
 * nothing. Each answer therefore rests on the events that earlier questions left. */
#include "run/progress.h"
#include "run/context.h"

uint64_t neap_mark(const neap_context *context) {
  return context->tape.nodes_run + context->tape.node_count;
}

static struct progress_event *event_at(progress *progress, int place) {
  return &progress->events[(progress->first + place) % PROGRESS_MOST_EVENTS];
}

/* A full ring moves its newest event. A GPU that has failed says so to the next read. */
static void leave_event(progress *progress, backend *gpu, uint64_t started) {
  if (progress->count && event_at(progress, progress->count - 1)->mark == started) return;
  if (progress->count == PROGRESS_MOST_EVENTS) progress->count--;
  struct progress_event *next = event_at(progress, progress->count);
  next->mark = started;
  if (gpu->table->record_event(gpu, &next->event) == NEAP_OK) progress->count++;
}

uint64_t neap_finished_mark(neap_context *context) {
  progress *progress = &context->progress;
  backend *gpu = context->cuda;
  uint64_t started = progress_started(progress, context->tape.nodes_run);
  if (!gpu || !gpu->busy) {
    progress->count = 0;
    return progress->finished = started;
  }
  if (started > progress->finished) leave_event(progress, gpu, started);
  while (progress->count && gpu->table->has_passed(gpu, event_at(progress, 0)->event)) {
    progress->finished = event_at(progress, 0)->mark;
    progress->first = (progress->first + 1) % PROGRESS_MOST_EVENTS;
    progress->count--;
  }
  return progress->finished;
}

void progress_close(neap_context *context) {
  for (int i = 0; i < PROGRESS_MOST_EVENTS && context->cuda; i++)
    context->cuda->table->free_event(context->cuda, context->progress.events[i].event);
}
