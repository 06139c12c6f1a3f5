#include "support/installation.h"

namespace kernlint {

std::filesystem::path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace kernlint
