#pragma once

#include <map>
#include <string>
#include <string_view>

namespace kernlint {

// Each reader of outside input, under the name of its folder in seeds/. It either returns or throws InputError.
const std::map<std::string, void (*)(std::string_view)>& fuzzed_readers();

}  // namespace kernlint
