#include "model/driver_api/table.h"

#include "model/driver_api/forward.h"

namespace warpcheck::internal::model {

const EntryPointTable& DriverEntryPoints() {
  static const auto& table = *new EntryPointTable({
      ContextCalls,
      DeviceCalls,
      FunctionCalls,
      GraphCalls,
      LinkCalls,
      MemoryCalls,
      ModuleCalls,
      StreamCalls,
      TextureCalls,
      TransferCalls,
  });
  return table;
}

}  // namespace warpcheck::internal::model
