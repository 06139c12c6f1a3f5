#pragma once

#include <stdexcept>

namespace kernlint {

// Bad input or wrong usage. The message names the cause, and the exit status is 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kernlint
