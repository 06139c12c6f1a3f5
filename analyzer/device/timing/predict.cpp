#include "device/timing.h"
#include "device/timing/measured.h"

namespace kernlint {

void predict_run_times(Program& program, const ptx::Module& /*module*/) {
  for (Launch& launch : program.launches) {
    if (launch.measured) timing::apply_measurement(launch, program.target.card, std::nullopt);
  }
}

}  // namespace kernlint
