// What tells a loop that waits for another thread from one that is working towards its end.

#pragma once

#include <vector>

#include "model/exec/code.h"
#include "model/exec/def_use.h"
#include "model/exec/flow.h"
#include "model/exec/registers.h"

namespace warpcheck::model::exec {

// Whether arithmetic and clocks alone decide when the loop ends, so that it cannot be waiting.
bool EndsByItself(const ControlFlow& flow, const DefUse& uses, U32 header);

// The rows that an iteration may leave for the next to steer by.
LoopState StateOfLoop(const ControlFlow& flow, const DefUse& uses, const Registers& registers,
                      U32 header);

}  // namespace warpcheck::model::exec
