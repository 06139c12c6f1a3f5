#include "model/flow_facts.h"

#include <cstdint>
#include <limits>
#include <optional>

namespace kernlint {

std::optional<std::int64_t> volume(const Dimensions& dimensions) {
  std::int64_t product = 1;
  for (const Value& dimension : dimensions) {
    if (!dimension.constant) return std::nullopt;
    if (__builtin_mul_overflow(product, *dimension.constant, &product)) {
      product = std::numeric_limits<std::int64_t>::max();
    }
  }
  return product;
}

}  // namespace kernlint
