#include "model/report.h"

#include <cstddef>

namespace kernlint {

std::optional<std::int64_t> volume(const Shape& shape) {
  Dimensions dimensions;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) dimensions[axis].constant = shape[axis];
  return volume(dimensions);
}

}  // namespace kernlint
