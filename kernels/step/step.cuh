// The loops around a generated step. A step is a struct with
//   Index, LANES, AHEAD, REDUCES_LANES, HAS_TAIL
//   load<N>(params, kept, reduced, inputs)                at N neighbouring positions, its loads
//   run<N>(launch, params, kept, reduced, inputs, totals) and the rest of its program
// and, if it reduces,
//   Totals, with clear(), merge(other) and combine(group)
//   finish(launch, params, kept, totals)                  stores one output's results
#pragma once
#include "kernels/report.cuh"
#include "kernels/scalar.h"
#include "kernels/step/totals.cuh"

// Each word carries the launch's number, so the host needs no fence to trust it.
DEVICE void publish_result(const launch_head &launch, uint64_t bits) {
  if (!launch.number) return;
  volatile uint64_t *words = launch.mail->result;
  words[0] = (uint64_t)launch.number << 32 | (uint32_t)bits;
  words[1] = (uint64_t)launch.number << 32 | bits >> 32;
}

// The blocks that run a step.
struct Subgrid {
  uint32_t block, size;
};

DEVICE bool is_ruled_out(const uint64_t *params) {
  return params[PARAM_PREDICATE] && !*global<const uint8_t>(params[PARAM_PREDICATE]);
}

template <class Step, int N>
DEVICE void visit(const launch_head &launch, const uint64_t *params, typename Step::Index kept,
                  typename Step::Index reduced, typename Step::Totals *totals) {
  typename Step::template Inputs<N> inputs;
  Step::template load<N>(params, kept, reduced, inputs);
  Step::template run<N>(launch, params, kept, reduced, inputs, totals);
}

// A thread loads for AHEAD packs before it runs the first. They lie a block apart, or with
// GRID_STRIDE a whole subgrid, which gives each pack to the same thread whatever AHEAD is.
template <class Step, bool GRID_STRIDE>
DEVICE void map(const launch_head &launch, const uint64_t *params, Subgrid grid) {
  typedef typename Step::Index Index;
  constexpr int N = Step::LANES;
  Index count = params[PARAM_KEPT], packs = count / N, span = Step::AHEAD * blockDim.x;
  Index apart = GRID_STRIDE ? grid.size * blockDim.x : blockDim.x;
  Index first = grid.block * (GRID_STRIDE ? blockDim.x : span) + threadIdx.x;
#pragma unroll 1
  for (Index pack = first; pack < packs; pack += grid.size * span) {
    typename Step::template Inputs<N> inputs[Step::AHEAD];
    EACH(Step::AHEAD) {
      Index at = pack + k * apart;
      if (k == 0 || at < packs) Step::template load<N>(params, at * N, 0, inputs[k]);
    }
    EACH(Step::AHEAD) {
      Index at = pack + k * apart;
      if (k == 0 || at < packs)
        Step::template run<N>(launch, params, at * N, 0, inputs[k], nullptr);
    }
  }
  if constexpr (Step::HAS_TAIL)
    if (first < count % N) visit<Step, 1>(launch, params, packs * N + first, 0, nullptr);
}

// A block takes a tile of outputs, with a group of threads for each. Where that leaves blocks
// idle, several split the reduced positions between them, and leave partial results.
template <class Step> struct Reduction {
  typedef typename Step::Index Index;
  typedef typename Step::Totals Totals;
  enum {
    KEPT_LANES = Step::REDUCES_LANES ? 1 : Step::LANES,
    REDUCED_LANES = Step::REDUCES_LANES ? Step::LANES : 1
  };

  const launch_head &launch;
  const uint64_t *params;
  Group group;
  uint32_t splits, width, slot; // a tile has `width` packs of outputs, and this thread's is `slot`
  Index packs, tiles;
  Totals totals[KEPT_LANES];

  DEVICE Reduction(const launch_head &launch, const uint64_t *params, uint64_t *exchange)
      : launch(launch), params(params) {
    uint32_t size = (uint32_t)params[PARAM_SPLIT], size_bits = 31 - __clz(size);
    uint32_t width_bits = 31 - __clz(blockDim.x) - size_bits;
    splits = params[PARAM_SPLIT] >> 32;
    width = 1U << width_bits;
    slot = Step::REDUCES_LANES ? threadIdx.x >> size_bits : threadIdx.x & (width - 1);
    uint32_t member = Step::REDUCES_LANES ? threadIdx.x & (size - 1) : threadIdx.x >> width_bits;
    group = {size, Step::REDUCES_LANES ? 1 : width, member, exchange};
    packs = (Index)params[PARAM_KEPT] / KEPT_LANES;
    tiles = (packs + width - 1) >> width_bits;
  }

  DEVICE Totals *partials(Index pack, uint32_t split) const {
    return global<Totals>((uint64_t)launch.work->partials) + (split * packs + pack) * KEPT_LANES;
  }

  DEVICE void accumulate(Index pack, uint32_t split) {
    Index count = params[PARAM_REDUCED], whole = count / REDUCED_LANES, kept = pack * KEPT_LANES;
    Index first = split * group.size + group.member, leap = splits * group.size, at = first;
    // Left to unroll this, the compiler waits for each position's loads before it starts the next.
#pragma unroll 1
    for (; Step::AHEAD > 1 && at + (Step::AHEAD - 1) * leap < whole; at += Step::AHEAD * leap) {
      typename Step::template Inputs<Step::LANES> inputs[Step::AHEAD];
      EACH(Step::AHEAD) Step::load(params, kept, (at + k * leap) * REDUCED_LANES, inputs[k]);
      EACH(Step::AHEAD) {
        Step::run(launch, params, kept, (at + k * leap) * REDUCED_LANES, inputs[k], totals);
      }
    }
#pragma unroll 1
    for (; at < whole; at += leap)
      visit<Step, Step::LANES>(launch, params, kept, at * REDUCED_LANES, totals);
    if constexpr (Step::HAS_TAIL)
      if (first < count % REDUCED_LANES)
        visit<Step, 1>(launch, params, pack, whole * REDUCED_LANES + first, totals);
  }

  DEVICE void store(Index pack) {
    EACH(KEPT_LANES) Step::finish(launch, params, pack * KEPT_LANES + k, totals[k]);
  }

  DEVICE void reduce_share(Index tile, uint32_t split) {
    Index pack = tile * width + slot;
    EACH(KEPT_LANES) totals[k].clear();
    if (pack < packs) accumulate(pack, split);
    EACH(KEPT_LANES) totals[k].combine(group);
    if (pack >= packs || group.member != 0) return;
    if (splits == 1)
      store(pack);
    else
      EACH(KEPT_LANES) partials(pack, split)[k] = totals[k];
  }

  DEVICE void finish_tile(Index tile) {
    Index pack = tile * width + slot;
    EACH(KEPT_LANES) totals[k].clear();
    for (uint32_t split = group.member; split < splits && pack < packs; split += group.size)
      EACH(KEPT_LANES) totals[k].merge(partials(pack, split)[k]);
    EACH(KEPT_LANES) totals[k].combine(group);
    if (pack < packs && group.member == 0) store(pack);
  }

  // The ticket wraps to 0 with the last block, ready for the next launch.
  DEVICE bool is_last_at(Index tile) const {
    __syncthreads();
    bool last = false;
    if (threadIdx.x == 0) {
      __threadfence();
      last = atomicInc(&launch.work->tickets[tile], splits - 1) == splits - 1;
      __threadfence();
    }
    return __syncthreads_or(last);
  }

  // With LAST_FINISHES, the last block at each tile combines its partial results.
  template <bool LAST_FINISHES> DEVICE void run(Subgrid grid) {
#pragma unroll 1
    for (Index job = grid.block; job < tiles * splits; job += grid.size) {
      Index tile = tiles == 1 ? 0 : splits == 1 ? job : job / splits;
      reduce_share(tile, job - tile * splits);
      if constexpr (LAST_FINISHES)
        if (splits > 1 && is_last_at(tile)) finish_tile(tile);
    }
  }
};

template <int WORDS> struct StepArguments {
  launch_head launch;
  uint64_t params[WORDS];
};

// The body of a kernel that is one step with one set of parameters.
template <class Step, int THREADS, int WORDS>
DEVICE void run_step(const StepArguments<WORDS> &given) {
  if (is_ruled_out(given.params)) return;
  Subgrid grid = {blockIdx.x, gridDim.x};
  if constexpr (Step::REDUCES) {
    __shared__ uint64_t exchange[2 * THREADS];
    Reduction<Step>(given.launch, given.params, exchange).template run<true>(grid);
  } else {
    map<Step, false>(given.launch, given.params, grid);
  }
}
