/* CALL_RANK. The mask is cut into pieces, which are first counted and then numbered. */
#include "core/numeric.h"
#include "cpu/call.h"

#define MOST_PIECES 256
#define LEAST_PIECE (64 * KIB)

typedef struct ranking {
  const uint8_t *mask;
  int64_t *ranks;
  int64_t length, piece_length;
  int64_t before[MOST_PIECES + 1]; /* the true elements before each piece */
} ranking;

static int64_t piece_start(const ranking *job, int64_t piece) {
  return lesser(piece * job->piece_length, job->length);
}

static void count_piece(void *data, int member, int64_t piece) {
  (void)member;
  ranking *job = data;
  int64_t count = 0, end = piece_start(job, piece + 1);
  for (int64_t i = piece_start(job, piece); i < end; i++) count += job->mask[i] != 0;
  job->before[piece + 1] = count;
}

static void number_piece(void *data, int member, int64_t piece) {
  (void)member;
  const ranking *job = data;
  int64_t count = job->before[piece], end = piece_start(job, piece + 1);
  for (int64_t i = piece_start(job, piece); i < end; i++) {
    int64_t holds = job->mask[i] != 0;
    count += holds;
    job->ranks[i] = count * holds;
  }
}

neap_status cpu_rank(cpu *cpu, const call *call) {
  const call_operand *mask = &call->operands[2];
  ranking job = {.mask = (const uint8_t *)mask->data,
                 .ranks = (int64_t *)call->operands[0].data,
                 .length = mask->shape[0],
                 .piece_length = greater(LEAST_PIECE, divide_up(mask->shape[0], MOST_PIECES))};
  int64_t pieces = greater(1, divide_up(job.length, job.piece_length));
  team_run(cpu->team, count_piece, &job, pieces);
  for (int64_t piece = 0; piece < pieces; piece++) job.before[piece + 1] += job.before[piece];
  team_run(cpu->team, number_piece, &job, pieces);
  *(int64_t *)call->operands[1].data = job.before[pieces];
  return NEAP_OK;
}
