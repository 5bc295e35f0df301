/* Checks what each pass of the planner has made against the tape itself, by other means than the
 * pass used. */
#ifndef NEAP_PLAN_VERIFY_H
#define NEAP_PLAN_VERIFY_H

#include "ir/verify.h"
#include "plan/plan.h"
#include "plan/roll.h"

defect verify_pruning(const tape *tape);
defect verify_segments(const roller *roller, const tape *tape);
/* Its programs too. The range must be one that the plan was made for, or is guarded to fit. */
defect verify_plan(const plan *plan, const tape *tape, const tape_range *part);

#endif
