/* The numbers at which neap changes strategy, each under its unit and its reason. Additions and
 * code size are the units of ir/cost.h. No value depends on them, but for the order of a
 * floating-point sum, and so its last bits.
 *
 * The sizes of structures, the limits of formats and hardware, the tiles of kernels and inner
 * loops, and the small ratios inside a formula are beside the code that depends on them. */
#ifndef NEAP_BASE_THRESHOLDS_H
#define NEAP_BASE_THRESHOLDS_H

#include "base/clock.h"
#include "base/numeric.h"
#include <stddef.h>

/* ---- Recording ---- */

/* nodes: the fewest worth a launch while the host is still recording. */
#define TAPE_FIRST_DUE 512
/* bytes: that only the tape keeps alive; running it frees them. */
#define TAPE_ORPHANED_BYTES_LIMIT ((size_t)256 << 20)
/* bytes of results: a second or so for a CPU, whose loop then starts however few its nodes, so
 * that progress can be seen and an interrupt leaves little behind. */
#define RUN_LONG_BYTES ((size_t)8 << 30)
/* iterations: a piece of a loop this long hides its launch, so later ones grow more slowly. */
#define RUN_ENOUGH_ITERATIONS 100
/* bytes of results: storing so few for want of fusion costs little, and raises an error at its
 * line. */
#define PRECHECK_MOST_BYTES MIB
/* nodes: before a check of order, in which a function written in Lua may prepare the values. */
#define PRECHECK_MOST_TRACED 32
/* bytes: a copy between devices this small travels with a launch, and so fuses. */
#define RECORD_MOST_CARRIED_BYTES 4096
/* bytes: narrower rows are packed first, as a copy engine spends about as long on each row. */
#define NARROWEST_PITCHED_ROW 64
/* bytes: storing a smaller value costs less than a second copy of its nodes does. */
#define REMATERIALIZE_LEAST_BYTES (1 << 20)
/* nodes: each takes one of the arrays that an operation can hold. */
#define REMATERIALIZE_MOST_NODES 24
/* nodes: a value that is sliced or broadcast may be computed many times over. */
#define REMATERIALIZE_MOST_REPEATED 8

/* ---- Choosing an algorithm ---- */

/* 1/n of the rows: with no more picked, a scatter beats a pass over all of them. */
#define MASK_SPARSE_FRACTION 8
/* elements: a pass this long is worth a wait to count the picked rows; shorter ones are better
 * left to roll. */
#define MASK_LEAST_ELEMENTS_SPARED (2 * MIB)
/* elements: with narrower rows, counting them takes about as long as the pass. */
#define MASK_NARROWEST_ROW_SPARED 8
/* products: so few take less than a library call, which cannot join a loop's kernel. */
#define MATMUL_MOST_FUSED_TERMS 65536
/* products: the same for two matrices on the CPU, where BLAS is far ahead. */
#define MATMUL_MOST_INTERPRETED_TERMS 2048
/* elements: a queued vector this long is computed at once, so that a loop checks its order only
 * once. */
#define SEARCH_LEAST_CHECKED_EARLY 65536
/* elements copied: what one search takes; a column or a slice is packed first only if the
 * searches outweigh that. */
#define SEARCH_COPIES_PER_VALUE 64
/* rows: so small a matrix is factored in less than a call of LAPACK takes. */
#define CPU_MOST_ELIMINATED_ROWS 8
/* rows: beyond these, one thread is too slow for a matrix, however many there are. */
#define GPU_MOST_ELIMINATED_ROWS 64
/* rows cubed: what one thread factors in the time of a call of cuSOLVER. */
#define GPU_CUBE_PER_SOLVER_CALL 512

/* ---- Fourier transforms ---- */

/* plans: that a device keeps. It keeps fewer, but at least enough for one transform and its
 * inverse, once their lengths add up to so many points, whose tables take about 16 bytes each. */
#define FFT_MOST_PLANS 32
#define FFT_FEWEST_PLANS 4
#define FFT_MOST_PLANNED_POINTS (1 << 24)
/* bytes: of the lines in one of the CPU's tasks, which stay in L2 with their results. */
#define FFT_TASK_BYTES (128 * KIB)
/* bytes: a longer line is folded into a matrix, if that can have so many rows. An estimated plan
 * would run it on one thread, with no regard for the cache. */
#define FFT_LONG_LINE_BYTES MIB
#define FFT_FEWEST_FOLDS 32
/* columns: that are gathered at once however long they are, so as to use whole cache lines. */
#define FFT_FEWEST_COLUMNS 8
/* rows: how far ahead that gathering fetches, since no prefetcher follows so long a stride. */
#define FFT_ROWS_AHEAD 8

/* ---- The element cache; record/element_access.c tells how windows are paid for ---- */

/* bytes: so few take no longer to fetch than one element. */
#define ELEMENT_CACHE_FIRST_WINDOW_BYTES (4 * KIB)
/* bytes: windows grow 16-fold up to this, and then 4-fold, as a wasted one now costs more than a
 * wait. */
#define ELEMENT_CACHE_LARGE_WINDOW_BYTES (16 * MIB)
/* windows: each read searches them; past this many, the smallest makes way. */
#define ELEMENT_CACHE_MAX_WINDOWS 24
/* bytes: that could be fetched in the time of a read from Lua. */
#define ELEMENT_CACHE_READ_COST 256
/* bytes: the same for a fetch itself, on the CPU. */
#define ELEMENT_CACHE_CPU_FETCH_COST 4096
/* bytes: and from a GPU. */
#define ELEMENT_CACHE_GPU_FETCH_COST 32768
/* elements: a read further than this from the last would have missed a small window. */
#define ELEMENT_CACHE_NEAR 512
/* misses: so many with no store between them mark a loop over elements. */
#define ELEMENT_CACHE_MISSES_BEFORE_ADVANCE 3
/* sizes of the array: enough for windows that grow until one holds it all. */
#define ELEMENT_CACHE_ADVANCE 3
/* writes: so few are ordinary stores, which a loop can repeat with no upload. */
#define PENDING_MOST_PLAIN_STORES 8
/* writes: after so many, running the tape to get at the memory itself is cheaper. */
#define PENDING_MOST_CPU_WRITES 256
/* writes: an upload this large hides its launch. */
#define PENDING_MOST_GPU_WRITES (1 << 20)
/* writes: dropping the overwritten ones of fewer saves less than it takes. */
#define PENDING_FEWEST_THINNED 4096
/* 1/n of the host's budget: for the writes, and as much for their upload. */
#define PENDING_BUDGET_SHARE 32

/* ---- Planning ---- */

/* clusters: each node is held against all that are open, so this keeps fusion linear. */
#define FUSE_MOST_OPEN 24
/* nodes: the tape must hold several iterations. */
#define LOOP_LONGEST_BODY 512
/* iterations: fewer may be a formula, and save few launches. */
#define LOOP_FEWEST_ITERATIONS 4
/* nodes: in all; fewer do not repay a loop's kernel. */
#define LOOP_FEWEST_NODES 24
/* periods: tried from each place, which keeps rolling linear. */
#define ROLL_MOST_TRIES 24
/* nodes: fewer are more likely a formula than a loop, and have few trip counts to offer anyway. */
#define SHORT_LOOP_FEWEST_NODES 8
/* trip counts: a short loop is a new program for each, so after these it is rolled. */
#define ROLL_FUSED_TRIP_COUNTS 3
/* runs: a trip count that comes so often in a row has settled, and earns a program of its own. */
#define ROLL_STEADY_STREAK 16
/* positions: a short loop over more stays fused, as extra passes soon cost more than a compile. */
#define ROLL_MOST_CPU_POSITIONS (256 * KIB)
/* positions: the same on a GPU. */
#define ROLL_MOST_GPU_POSITIONS (2 * MIB)
/* bytes: bounds the cache of plans, which are quick to make again. */
#define MOST_PLAN_BYTES (32 * MIB)
/* programs: bounds the compiled code in memory. */
#define MOST_PROGRAMS 8192

/* ---- Running ---- */

/* steps: straight code this long may be a loop whose iterations differ, so its back end sees it
 * whole. */
#define FEWEST_BATCHED_STEPS 16
/* nodes: between two runs of a loop: a statement that only some iterations have. */
#define BATCH_LONGEST_GAP 64
/* bytes: that independent iterations may keep from the pool. */
#define BATCH_MOST_HELD_BYTES (64 * MIB)
/* iterations: enough to share a load and a store between them; more only lengthen the compile. */
#define MOST_UNROLLED 16
/* additions a position: a step with no more waits on memory, so unrolling it adds little time. */
#define MEMORY_BOUND_COST 40
/* additions: a fraction of a second on a CPU, which no interrupt can cut short. */
#define LONGEST_UNROLLED_COST 0x1p28
/* additions: a batch goes in slices of so many, so that a run can stop between them. */
#define CPU_SLICE_COST 0x1p26
/* additions: the same for a GPU, whose full queue would make each launch wait. */
#define GPU_SLICE_COST 0x1p38
/* additions: under a tenth of a second on a large GPU; a longer wait must be one that an
 * interrupt can end. */
#define LONG_BACKLOG 0x1p38
/* copies: that one loop can have joined row by row; each new one searches them. */
#define MOST_OPEN_TRANSFERS 4
/* bytes: a block should still be in the cache when the call reads it. */
#define BLOCKWISE_CPU_BYTES (4 * MIB)
/* bytes: the same for a GPU's L2. */
#define BLOCKWISE_GPU_BYTES (24 * MIB)

/* ---- Memory ---- */

/* bytes: of pinned memory that copies may keep from the pool before a wait. */
#define MOST_BYTES_IN_FLIGHT GIB
/* bytes: counted for each buffer, so that many tiny ones also lead to that wait. */
#define IN_FLIGHT_OVERHEAD (64 * KIB)
/* bytes: storing fewer for nothing costs less than a collection. */
#define LEAST_WORTH_COLLECTING MIB
/* 1/n: old garbage costs less than memory that is about to be written for nothing. */
#define OLD_BYTES_DISCOUNT 16
/* bytes: blocks up to this size come from small slabs. */
#define SMALL_BLOCK_BYTES (4 * KIB)
/* bytes: one allocation serves many small blocks, and wastes little on a rare size. */
#define SMALL_SLAB_BYTES (256 * KIB)
/* bytes: the same for larger blocks; it is a huge page. */
#define LARGE_SLAB_BYTES (2 * MIB)
/* bytes: nearer the memory limit, each block is allocated by itself, so that none lies idle. */
#define POOL_LEAST_ROOM_FOR_SLABS (32 * LARGE_SLAB_BYTES)
/* bytes: kept besides half of the peak. An array that grows in a loop leaves idle blocks in each
 * size that it has passed, so this starts low. */
#define POOL_LEAST_IDLE_BYTES (16 * MIB)
/* bytes: what that rises to, if the program turns out to reuse them. */
#define POOL_MOST_IDLE_BYTES (512 * MIB)
/* new slabs: a size that is asked for again this soon after it was given up belongs to a cycle
 * of a few sizes; a growing array passes through many more. */
#define POOL_REUSE_SLABS 32
/* bytes: what the pool gives up must leave the process, but malloc would keep it, and in
 * fragments. */
#define CPU_LEAST_MAPPED_BYTES ((size_t)(256 * KIB))

/* ---- The CPU ---- */

/* nanoseconds: a step of a loop comes round sooner than a sleeping thread can be woken. */
#define THREAD_SPIN_NANOSECONDS 300000
/* additions: a core does about 15 a nanosecond, so a task outlasts its dispatch. */
#define CPU_TASK_COST 100000
/* tasks: enough to balance the load on a large machine. */
#define CPU_MOST_TASKS 256
/* partial results: one thread merges them. */
#define CPU_MOST_SPLITS 64
/* elements: a shorter last axis makes blocks too small to pay for dispatching each instruction. */
#define CPU_SHORTEST_GOOD_AXIS 24
/* bytes: writing more than the caches hold is quicker if it skips them. */
#define CPU_LEAST_STREAMED_BYTES (32 * MIB)
/* bytes: asking for what a cache holds already slows a light step by half. */
#define CPU_LEAST_PREFETCHED_BYTES (16 * MIB)
/* tiles: this and the next six make a task outlast its dispatch. */
#define TALLY_TASK_TILES 256
/* tiles. */
#define COMPRESS_TASK_TILES 64
/* values. */
#define COUNT_TASK_VALUES (32 * KIB)
/* values. */
#define SCAN_TASK_VALUES (64 * KIB)
/* values. */
#define SCATTER_TASK_VALUES (64 * KIB)
/* values. */
#define SEARCH_TASK_VALUES (4 * KIB)
/* values. */
#define SORT_TASK_VALUES (16 * KIB)
/* terms of a sparse product, with each of its elements counted as one more: the same. */
#define SPARSE_TASK_TERMS (32 * KIB)
/* entries: the additions of a sparse row this long would wait for each other, so it has four sums.
 */
#define SPARSE_LONG_ROW 24
/* entries: how far ahead a sparse product asks for the elements that it will gather. */
#define SPARSE_PREFETCH_DISTANCE 48
/* bytes: a vector this large does not stay in a core's own cache. */
#define SPARSE_LEAST_PREFETCHED_BYTES MIB
/* products: enough to repay waking a thread. */
#define CORRELATE_TASK_TERMS (256 * KIB)
/* taps: more repay the start and end of a dot product, whose partial sums also round less. */
#define CORRELATE_MOST_SLID_TAPS 256
/* taps: with more, the threads of a GPU share a result, and so keep each sum short. */
#define CORRELATE_TAPS_PER_THREAD 64
/* columns: two threads then share few cache lines. */
#define SCAN_LEAST_SLAB 64
/* bytes of a row: the same. */
#define SCATTER_LEAST_SLAB_BYTES 256
/* bytes: one thread moves fewer before the others wake. */
#define SCATTER_LEAST_THREADED_BYTES (256 * KIB)
/* values: a shorter line is one thread's work. */
#define SORT_LEAST_SHARED_LINE (64 * KIB)
/* items: the same for a bucket. */
#define RADIX_LEAST_SHARED (64 * KIB)
/* bits: the counters of a digit stay in L1. */
#define RADIX_MOST_DIGIT_BITS 11
/* bits: the size of bucket to aim for, where one digit cannot part all the items. */
#define RADIX_AIMED_BUCKET_BITS 7
/* items: insertion sorts so few sooner than a digit can be counted. */
#define RADIX_FEW 24
/* items: buckets this small are left to one insertion over all of them. */
#define RADIX_SMALL_BUCKET 8
/* elements: a batch this size stays in the cache, and OpenBLAS does not wake its threads for it. */
#define LSTSQ_CPU_BATCH_ELEMENTS 8000
/* rows: fewer would spend most of the time on the triangle above them. */
#define LSTSQ_LEAST_BATCH_ROWS 128
/* rows: that a part of a narrow system takes at a time. */
#define LSTSQ_TURN_ROWS 512
/* elements: a smaller part does not repay the merging of its triangle. */
#define LSTSQ_PART_ELEMENTS 16384
/* parts: one thread merges them. */
#define LSTSQ_MOST_PARTS 32

/* ---- A GPU ---- */

/* positions: below this, lanes would only leave multiprocessors idle. */
#define LEAST_POSITIONS_FOR_LANES 65536
/* additions a position: above this or either of the next two, a copy of the code for each lane
 * costs more to compile than it saves. */
#define MOST_COST_FOR_LANES 100
/* loads. */
#define MOST_LOADS_FOR_LANES 12
/* code size. */
#define MOST_CODE_SIZE_IN_LANES 1200
/* positions: with fewer, a thread that loads several ahead leaves others without work. */
#define LEAST_POSITIONS_FOR_LOADING_AHEAD (16 * LEAST_POSITIONS_FOR_LANES)
/* positions: a light reduction with fewer would spend its time on merging. */
#define REDUCTION_LEAST_PER_THREAD 4
/* additions a position: a heavier one is worth every thread that it can have. */
#define REDUCTION_LIGHT_COST 25
/* waves of blocks: with fewer, the last leaves most of the GPU idle for long. */
#define REDUCTION_WAVES 4
/* additions a position: a reduction this light waits on memory, and so loads ahead. */
#define REDUCTION_MOST_COST_AHEAD 8
/* code size: twice this much still fits a thread's registers, so such a step loads for two
 * positions at once. */
#define LIGHT_STEP_CODE_SIZE 40
/* axes: each takes registers too. */
#define LIGHT_STEP_RANK 3
/* code size: twice this much still compiles quickly. */
#define LIGHT_KERNEL_CODE_SIZE 300
/* positions: a step this long hides its own launch, and runs faster with a grid and lanes of its
 * own. */
#define LONG_STEP_POSITIONS (2 * MIB)
/* additions: the same. */
#define LONG_STEP_COST (48 * MIB)
/* additions: one block finishes this much before several could meet at a barrier. */
#define ONE_BLOCK_COST 81920
/* threads a block: one warp for each of a multiprocessor's schedulers. */
#define SEQUENCE_FEWEST_THREADS 128
/* code size: keeps a kernel's compile under two seconds. */
#define SEQUENCE_MOST_CODE_SIZE 1300
/* words: a table this small travels in the arguments, which every launch copies whole. */
#define SEQUENCE_FEW_INLINE_WORDS 128
/* words: the same for a kernel that carries uploads, which would otherwise need a copy. */
#define SEQUENCE_MANY_INLINE_WORDS 768
/* 1/n of L2: for a slab of a gather's table; each half of the cache keeps its own copy, and the
 * stores pass through both. */
#define GATHER_SLABS_IN_L2 12
/* bytes of a row: what one warp loads at once. */
#define GATHER_NARROWEST_SLAB_BYTES 512
/* values: fewer do not repay a block's own counts. */
#define COUNT_LEAST_BLOCK_VALUES (16 * KIB)
/* items: a block sorts several short lines together, so that its threads have work. */
#define SORT_LEAST_BLOCK_ITEMS 1024
/* pieces, of rows or of a column: enough to keep a large GPU's memory busy. */
#define SCAN_ROW_PIECES 4096
/* pieces: the same, with a thread for each in place of a block. */
#define SCAN_COLUMN_PIECES (256 * KIB)
/* values: a line this short is not worth two more launches. */
#define SCAN_MOST_UNCUT_ROW 4096
/* values: the same. */
#define SCAN_MOST_UNCUT_COLUMN 256
/* values: shorter pieces would make the carries much of the work. */
#define SCAN_LEAST_COLUMN_PIECE 64
/* elements: bounds the working memory, and keeps cuSOLVER's sizes well within 32 bits. */
#define LSTSQ_GPU_BATCH_ELEMENTS (8 * MIB)
/* bytes: bounds that of narrow systems. */
#define LSTSQ_GPU_NARROW_BYTES (16 * MIB)
/* bytes: a kernel copies so few to the host sooner than a copy engine can be started and waited
 * for. */
#define GPU_MOST_FETCHED_BYTES 65536
/* polls: asking the driver whether a kernel has failed takes far longer than a poll. */
#define GPU_POLLS_PER_QUERY 4096
/* nanoseconds: after so long a wait, a nap adds little to it. */
#define GPU_SPIN_NANOSECONDS (100 * MILLISECOND)
/* nanoseconds: a thousandth of that. */
#define GPU_NAP_NANOSECONDS (MILLISECOND / 10)
/* nanoseconds: between two questions to the host, in a wait that it may want to end. */
#define GPU_ASK_NANOSECONDS MILLISECOND
/* nanoseconds: between looks for a signal during the first compile, which takes far longer. */
#define SIGNAL_POLL_NANOSECONDS 500000
/* bytes: a copy this large hides its start, and the host fills the next slot meanwhile. */
#define STAGING_SLOT_BYTES (2 * MIB)
/* slots: enough that neither the host nor the copy engine waits for the other. */
#define STAGING_SLOTS 4
/* bytes: bounds the folder of kernels; see docs/limits.md. */
#define DISK_CACHE_MOST_BYTES (256 * MIB)
/* files: the same, as each write lists them. */
#define DISK_CACHE_MOST_ENTRIES 4096

/* ---- Compiled loops: entering them, and where they run ---- */

/* additions: between two polls of a running loop; a few milliseconds when it is interpreted. */
#define LOOP_POLL_WORK (1 << 20)
/* additions: native code waits this long for the outermost loop to come round, as an exit from an
 * inner one leaves the rest of the outer iteration to Lua. */
#define LOOP_NATIVE_PATIENCE 0x1p24
/* iterations: the guess for a loop whose count is not known at entry. */
#define LOOP_GUESSED_ITERATIONS 16
/* bytes: a GPU's array of this size is fetched whole, as that takes little longer than a wait. */
#define LOOP_WHOLE_FETCH_BYTES (256 * KIB)
/* sizes of a loop's view: what its run earns towards a wider window, so that a series of loops over
 * rows fetches only a few times, and scattered rows at most so much more than they need. */
#define LOOP_FETCH_GROWTH 8
/* runs: that a loop leaves to Lua, at most, before it tries again to fetch an array. */
#define LOOP_MOST_DECLINES 31
/* additions: what a region must stand to save, in all, to be worth compiling a kernel for. */
#define LOOP_GPU_LEAST_SAVING 0x1p18
/* costs of a move: what staying on one processor must have lost before arrays move to the other.
 * So code that pulls them both ways spends at most a third of its time on copies. */
#define LOOP_REGRET_PER_MOVE 2
/* lists: that are copied for each run of a kernel that reads them; more take longer than it. */
#define LOOP_MOST_COPIED_LISTS 256
/* cells: in all of them. */
#define LOOP_MOST_COPIED_CELLS 16384
/* additions: of a kernel's draws; with more, each sampler is compiled once, and called. */
#define TILE_MOST_INLINED_DRAWS 100
/* additions: between two polls of a tile on a GPU, each of which waits for a load. */
#define TILE_POLL_WORK (1 << 15)
/* times the threads that a GPU holds: the most tiles that poll in one launch. */
#define TILE_POLLED_WAVES 4
/* additions: for all those, on a GPU that drives a display; a fraction of its watchdog's time. */
#define TILES_MOST_WATCHED_WORK 0x1p39
/* additions: on another, where failing wastes as long but the CPU would take hours. */
#define TILES_MOST_WORK 0x1p47

/* ---- Compiled loops: optimizing them, and native code ---- */

/* additions: an invariant value that costs more stays in its branch, which may never be taken. */
#define LOOP_MOST_SPECULATED_COST 3
/* additions: of both arms of a branch that becomes selections; a misprediction costs about 40. */
#define SELECT_MOST_COST 8
/* iterations: of a loop that is unrolled. */
#define UNROLL_MOST_ITERATIONS 8
/* additions: of an unrolled nest, which admits a 5 by 5 window; and of all in one program. */
#define UNROLL_MOST_SIZE 768
#define UNROLL_MOST_IN_ALL 2048
/* additions: what a branch counts for there, as it is slow to compile. */
#define UNROLL_BRANCH_SIZE 8
/* elements: the most whose values are known at once. */
#define KEEP_MOST_ELEMENTS 256
/* checks, unless they differ only by a constant: the most that one loop has hoisted. */
#define HOIST_MOST_GROUPS 32
/* operations: how far back a hoisted test is searched for what varies in the outer loop. */
#define HOIST_DEEPEST_LOOK 5
/* additions: an operation that costs more is a call, which no compiler vectorises. */
#define STRIP_MOST_COST 12
/* iterations: the interpreter runs a shorter loop quicker one at a time than as a strip. */
#define STRIP_FEWEST_ITERATIONS 10
/* additions: about 1 ms in the interpreter. Starting the C compiler takes a third of that. */
#define NATIVE_LEAST_WORK 1e6
/* additions: interpreting this much takes a little longer than the compiler, so a loop then waits.
 */
#define NATIVE_AWAITED_WORK 2e8
/* instructions: for a larger program those two grow in proportion, as the compiler's time does. */
#define NATIVE_SMALL_PROGRAM 200
/* milliseconds: the longest such wait, in case the compiler hangs. */
#define NATIVE_LONGEST_WAIT 2000
/* for each context: a loop often comes with one parallel kernel; more would crowd the script out.
 */
#define NATIVE_MOST_COMPILERS 2
/* objects, in each context: each takes five mappings, of the 65,530 that a process may have. */
#define NATIVE_MOST_LOADED 1024
/* milliseconds: for a compiler to clean up when asked to stop, before it is killed. */
#define CC_STOP_PATIENCE 100

/* ---- Compiled loops in parallel; a core does about 4 of their additions a nanosecond ---- */

/* iterations: an inner loop with fewer, by a constant, is better unrolled than offered. */
#define PARALLEL_TINY_LOOP 16
/* additions: that the code around a loop may cost beyond its body, if each tile is to repeat it. */
#define PARALLEL_REPEATED_COST 32
/* iterations: taken for a `while`, or a loop whose limit comes from an array. */
#define PARALLEL_GUESSED_TRIPS 32
/* additions: 50 microseconds; less does not repay waking the threads, and a second compile. */
#define PARALLEL_LEAST_WORK 2e5
/* additions: to hand out tiles, and wait for the last. */
#define PARALLEL_LAUNCH_WORK 1e4
/* of the serial loop's time: threads must promise better than this. */
#define PARALLEL_GAIN 0.85
/* additions: between two analyses of a loop that was declined, which then take under 1%. */
#define PARALLEL_WORK_BETWEEN_OFFERS 2e7
/* times as many offers are declined after each failure in a row, so that a loop which goes back to
 * Lua a million times is tried seven. */
#define PARALLEL_PENALTY_GROWTH 8
/* proofs of independence, of a few microseconds each: so many are allowed for any loop, */
#define PARALLEL_FREE_PROOFS 1024
/* additions: and one more for so much work. */
#define PARALLEL_WORK_PER_PROOF 1e5
/* proofs: what one counts as, if it needs no system of constraints. */
#define PARALLEL_QUICK_PROOF 0.03
/* times as many iterations: inner loops this much wider are shared out in place of the outer. */
#define PARALLEL_WIDER_RATIO 64
/* of the work: they must have this much, as the rest is then serial. */
#define PARALLEL_WIDER_SHARE 0.95
/* additions: to write down a term or a record, and read it back. */
#define PARALLEL_TERM_COST 3
/* bytes: copied in the time of an addition. */
#define PARALLEL_SAVED_BYTES_PER_ADDITION 2
/* additions: an iteration that may take more must poll, and so be ready to be undone. */
#define PARALLEL_MOST_UNPOLLED_WORK 1e7
/* iterations: a fraction of a millisecond between polls. */
#define PARALLEL_POLL_FUEL 65536
/* nanoseconds: between looks at the last tiles, once those have taken long. */
#define PARALLEL_NAP_NANOSECONDS 50000
/* additions: a slab takes a fraction of a second, even if interpreted; no interrupt cuts it short.
 */
#define PARALLEL_CPU_SLAB_WORK 0x1p28
/* additions: the same for a GPU. */
#define PARALLEL_GPU_SLAB_WORK 0x1p36
/* bytes: bounds what a slab saves, in case it must be undone. */
#define PARALLEL_CPU_SAVED_BYTES (32 * MIB)
/* bytes: the same on a GPU. */
#define PARALLEL_GPU_SAVED_BYTES (512 * MIB)
/* terms: a slab's should still be in the cache when they are folded. */
#define PARALLEL_CACHED_TERMS 0x1p17
/* terms: bounds a slab's on any device. */
#define PARALLEL_MOST_TERMS 0x1p22
/* iterations: in a slab, so that a tile's number fits in 32 bits. */
#define PARALLEL_MOST_TILES ((int64_t)1 << 28)
/* additions: a tile on the CPU outlasts its dispatch. */
#define PARALLEL_TILE_WORK 3e4
/* iterations: each touches its own cache lines, and those may all share one set. */
#define PARALLEL_STRIP_WIDTH 4
/* tiles: the fewest for each thread, as iterations may differ in cost. */
#define PARALLEL_TILES_PER_THREAD 4
/* tiles: enough to balance the load on a large machine. */
#define PARALLEL_CPU_MOST_TILES 1024
/* tiles for the square root of the additions: a GPU's threads then take about as long as the host
 * does to merge their records. */
#define PARALLEL_RECORDS_PER_ROOT_WORK 4
/* passes: over a slab, for its counts of draws to settle. */
#define PARALLEL_MOST_PASSES 4
/* of the work: with less in draws, a dry run costs about what it may save. */
#define PARALLEL_LEAST_DRAW_SHARE 0.4
/* 1/n of the loop: a first slab, which shows whether those counts can be guessed. */
#define PARALLEL_PROBE_FRACTION 16

/* ---- Files ---- */

/* bytes: moved between two looks for an interrupt, and held for each half of an upload. */
#define FILE_PIECE_BYTES (16 * MIB)
/* bytes: for each thread, as one cannot copy from the page cache as fast as memory or a GPU
 * takes it. */
#define FILE_TASK_BYTES (2 * MIB)
/* bytes: libzip sums what it has just read, which should still be in the cache. */
#define NPZ_READ_BYTES (256 * KIB)
/* bytes: text is written while it is still in the cache. */
#define TEXT_FLUSH_BYTES (256 * KIB)

/* ---- MPI ---- */

/* seconds: most exchanges end sooner than this, so only then does a rank begin to nap. */
#define DIST_SPIN_SECONDS 2e-3
/* nanoseconds: a twentieth of that. */
#define DIST_NAP_NANOSECONDS 100000

/* ---- Lua's collector; see bind/garbage_policy.h ---- */

/* bytes: in a larger heap, dead handles leave the processor's caches before Lua looks for them. */
#define GC_LARGE_HEAP_BYTES (4 << 20)
/* bytes: such a heap gets a young collection after a batch of handles for each so many. */
#define GC_HEAP_BYTES_PER_BATCH (1 << 20)
/* bytes a byte of heap: what a full collection must stand to save. */
#define GC_FULL_COLLECTION_RATIO 16
/* bytes: more between two collections, or a quarter of all so far, is no gradual growth. */
#define GC_GRADUAL_BYTES (64 * 1024)
/* collections: so many that find a large heap still growing, and are slow by the next two, are
 * walking a huge table. */
#define GC_WALKS_IN_A_ROW 4
/* bytes a nanosecond: a walk of the heap is no quicker. */
#define GC_WALKED_BYTES_PER_NANOSECOND 64
/* nanoseconds a byte: the new objects alone take no longer. */
#define GC_NANOSECONDS_PER_NEW_BYTE 8
/* collections: so many full ones in a row are taken to be causing each other. */
#define GC_FULL_IN_A_CYCLE 3
/* bytes: larger results hide the cost of such a cycle, and need the room that it makes. */
#define GC_MOST_BYTES_EXCUSED ((size_t)2 << 30)
/* handles: their memory outside Lua is charged to the collector, so many at a time. Uncharged,
 * dead ones pile up without bound, as Lua counts an object awaiting its finalizer as live. */
#define GC_CHARGE_BATCH 64
/* KiB: the charge for such a batch. */
#define GC_CHARGE_KIB 8

/* ---- Array statements in compiled loops. Their work is in additions of one vector lane. ---- */

/* elements: an extent this short is compiled as a constant, so that its loops are unrolled. */
#define STATEMENT_TINY_EXTENT 8
/* elements: the guess for an extent of which nothing is known at entry. */
#define STATEMENT_GUESSED_EXTENT 128
/* of a slice's usual length: what a mask is taken to pick, as in a loop it mostly marks events. */
#define STATEMENT_PICKED_SHARE 0.125
/* additions: a statement beyond this is worth the tape's threads. */
#define STATEMENT_LARGEST_WORK 400000.0
/* additions: so is an iteration with more in draws and elementary functions, if that is also so
 * many times the cost of recording it. */
#define STATEMENT_MOST_UNSHARED_WORK 140000.0
#define STATEMENT_SHARING_GAIN 3.0
/* additions: an iteration with less is done on the CPU before a GPU's thread has got going. */
#define STATEMENT_LEAST_GPU_WORK 1000.0
/* times: what plain arithmetic gains from the CPU's vectors, beyond draws and elementary functions.
 */
#define STATEMENT_VECTOR_SPEED 2.0
/* of the CPU's time: a team must take less, as it also costs a compile, a launch and a wait. */
#define STATEMENT_TEAM_MARGIN 0.7
/* times: a loop keeps its place while its sizes change by no more. */
#define STATEMENT_LIKE_LOADS 2.0
/* Times, in additions, of which the H200's host does about 7,000 a microsecond. These are for the
 * tape to record an operation, to wait for the GPU, and for any launch. */
#define STATEMENT_OPERATION_TIME 3000.0
#define STATEMENT_WAIT_TIME 70000.0
#define STATEMENT_LAUNCH_TIME 35000.0
/* For the threads of a block, a grid or the tape's kernel to meet and then to read what others have
 * written. */
#define STATEMENT_BLOCK_MEETING_TIME 1200.0
#define STATEMENT_GRID_MEETING_TIME 9000.0
#define STATEMENT_TAPE_MEETING_TIME 12000.0
/* For one thread of a GPU: an iteration of a sweep that cannot be shared, and an addition that the
 * next must wait for. */
#define STATEMENT_SERIAL_TIME 250.0
#define STATEMENT_DEPENDENT_TIME 15.0
/* times: how much faster a multiprocessor is than one core, in a team and in the tape's kernels;
 * and the GPU's libraries than the CPU's. */
#define STATEMENT_TEAM_SPEED 6.0
#define STATEMENT_TAPE_SPEED 6.0
#define STATEMENT_LIBRARY_SPEED 500.0
/* blocks and threads of a team. A grid has the fewest threads that give each element its own. */
#define STATEMENT_MOST_BLOCKS 128
#define STATEMENT_MOST_THREADS 1024
#define STATEMENT_FEWEST_GRID_THREADS 128
/* additions: the length of a team's launch, about 0.15 s; far less than a watchdog allows. */
#define STATEMENT_LONGEST_LAUNCH 1e9
/* additions: for an element of an elementary function. */
#define STATEMENT_ELEMENTARY_COST 12
/* elements: with this stride each access takes a cache line; and the additions that this is worth.
 */
#define STATEMENT_LONG_STRIDE 16
#define STATEMENT_STRIDED_COST 24
/* terms: a product with more goes to BLAS on the CPU, and a product of matrices on a GPU. */
#define STATEMENT_MOST_PRODUCT_TERMS 1024
#define STATEMENT_MOST_TEAM_TERMS 0x1p21
/* additions: for each term of a product by BLAS, and for each element of another library call. */
#define STATEMENT_BLAS_COST 0.5
#define STATEMENT_LIBRARY_COST 20
/* bytes: for the arrays that a function makes from lists, while it is rehearsed. */
#define REHEARSAL_MOST_BYTES (64 * KIB)

/* ---- Teams: compiled loops as one kernel ---- */

/* registers: of a block; the most that one thread may have; and those that it needs for its work.
 */
#define TEAM_REGISTERS 65536
#define TEAM_THREAD_REGISTERS 192
#define TEAM_WORKING_REGISTERS 40
/* iterations, and additions: the most of one nest that are written out, to keep elements in
 * registers. More are slow to compile. */
#define TEAM_MOST_TURNS 8
#define TEAM_MOST_WRITTEN_COST 600
/* lanes: these read whole sectors of a row. */
#define TEAM_DENSE_LANES 8
/* terms: fewer for each lane do not repay a shuffle. */
#define TEAM_LEAST_TERMS 2
/* looks in each launch, and the most polls between two: each costs a read of the host's memory. */
#define TEAM_LOOKS 32
#define TEAM_MOST_FUEL 1023
/* rounds of library calls that may be queued: enough that the GPU never waits for the host. */
#define TEAM_ROUNDS_AHEAD 3

/* ---- Entering compiled loops ---- */

/* iterations, or Lua's instructions in them: a loop is compiled once it is sure to reach either. */
#define WATCH_HOT_ITERATIONS 128
#define WATCH_HOT_INSTRUCTIONS 2048
/* iterations: the guess for an inner loop, so that a nest is entered at its outermost. */
#define WATCH_INNER_ITERATIONS 64
/* A loop is hot too if so many iterations remain, and its last held compiled runs with no more than
 * those, which have not started the C compiler yet. */
#define WATCH_LEAST_WRAPPED_RUNS 8
#define WATCH_MOST_WRAPPED_ITERATIONS 50000
/* iterations: a run this long hides one more look at a loop that was given up. */
#define WATCH_RETRY_ITERATIONS 1024
/* iterations: the most between two tries to enter a loop that the library keeps declining. */
#define WATCH_LONGEST_REST 64
/* nanoseconds: to translate a loop; to enter and leave one; and to add for each value that crosses,
 * and for each frame of an exit that must rebuild calls. */
#define WATCH_COMPILE_NANOSECONDS 100000
#define WATCH_CROSSING_NANOSECONDS 150
#define WATCH_VALUE_NANOSECONDS 40
#define WATCH_FRAME_NANOSECONDS 500
/* nanoseconds: for each value that leaves a loop with array statements, which may be a new array.
 */
#define WATCH_SCRATCH_NANOSECONDS 100
/* nanoseconds: of the work on arrays that burns one unit of fuel. */
#define WATCH_FUEL_NANOSECONDS 2
/* nanoseconds: that a new loop may lose, and that a good one may save up against a bad stretch. */
#define WATCH_FIRST_CREDIT 100000
#define WATCH_MOST_CREDIT 1000000
/* of a run's time under Lua: that it may lose as well. */
#define WATCH_PATIENCE 0.05

#endif
