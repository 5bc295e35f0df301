/* exp for float32, within 1.1 ULP. A call into SLEEF for each vector takes twice as long as this
 * does in line, and exp is most of the work in most formulas that have it. It needs hardware FMA.
 */
#ifndef NEAP_CPU_LOOPS_EXP_FLOAT_H
#define NEAP_CPU_LOOPS_EXP_FLOAT_H

#include "kernels/prelude.h"

SHARED float exp_float(float x) {
  const float to_integer = 0x1.8p23F; /* adding it leaves the nearest integer in the low bits */
  x = fabsf(x) > 104 ? copysignf(104, x) : x;
  float shifted = fmaf(x, 0x1.715476p+0F, to_integer), twos = shifted - to_integer;
  float r = fmaf(twos, 0x1.05c61p-29F, fmaf(twos, -0x1.62e43p-1F, x)); /* x - twos * ln 2 */
  /* The minimax fit of (exp(r) - 1 - r) / r^2, for |r| up to ln 2 / 2. */
  float p = fmaf(0x1.6a2352p-10F, r, 0x1.123a6cp-7F);
  p = fmaf(fmaf(fmaf(p, r, 0x1.5558f4p-5F), r, 0x1.55549p-3F), r, 0x1.fffffcp-2F);
  float near_one = fmaf(p, r * r, r) + 1;
  /* In two factors, as 2^twos itself may be no normal float. */
  uint32_t doubled = float_bits(shifted) - float_bits(to_integer) + 2 * 127;
  return near_one * float_from_bits(doubled / 2 << 23) *
         float_from_bits((doubled - doubled / 2) << 23);
}

#endif
