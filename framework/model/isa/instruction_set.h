// Every PTX instruction that the model runs, gathered from the families in the folders below.
// decoder/family.h says how to add one.

#pragma once

#include <vector>

#include "model/isa/decoder/family.h"

namespace warpcheck::internal::model {

// Each returns the table at the end of its family's file. A new family also goes into AllFamilies.
InstructionFamily AsyncInstructions();          // memory/async.cc
InstructionFamily AtomicInstructions();         // memory/atomic.cc
InstructionFamily BarrierInstructions();        // control/barrier.cc
InstructionFamily BitInstructions();            // arithmetic/bits.cc
InstructionFamily BulkCopyInstructions();       // tma/bulk_copy.cc
InstructionFamily CollectiveInstructions();     // control/collective.cc
InstructionFamily CompareInstructions();        // arithmetic/compare.cc
InstructionFamily ControlInstructions();        // control/control.cc
InstructionFamily ConvertInstructions();        // arithmetic/convert.cc
InstructionFamily FloatingInstructions();       // arithmetic/floating.cc
InstructionFamily IntegerInstructions();        // arithmetic/integer.cc
InstructionFamily LaunchControlInstructions();  // memory/launch_control.cc
InstructionFamily LoadStoreInstructions();      // memory/load_store.cc
InstructionFamily MapEditInstructions();        // tma/map_edits.cc
InstructionFamily MatrixInstructions();         // matrix/matrix.cc
InstructionFamily MbarrierInstructions();       // memory/mbarrier.cc
InstructionFamily MoveInstructions();           // memory/move.cc
InstructionFamily SurfaceInstructions();        // texture/surface.cc
InstructionFamily TensorCopyInstructions();     // tma/tensor_copy.cc
InstructionFamily TextureInstructions();        // texture/texture.cc
InstructionFamily VideoInstructions();          // arithmetic/video.cc
InstructionFamily WgmmaInstructions();          // warpgroup/wgmma.cc
InstructionFamily WmmaInstructions();           // matrix/wmma.cc

std::vector<InstructionFamily> AllFamilies();

// The decoding function of the first form that the instruction fits, or null if it fits none.
DecodeFunction FindInstruction(const ptx::Instruction& instruction);

}  // namespace warpcheck::internal::model
