#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/profile.h"

namespace kernlint {

// Reads a profile and resolves its host frames. Throws InputError, which names the file.
Profile read_profile(const std::string& path);

// The first 64 bytes are enough.
bool looks_like_profile(std::string_view bytes);

// Writes the source lines of a profile's host frames into it, so that it no longer needs the binaries. Returns what
// could not be resolved, as sentences. Throws InputError.
std::vector<std::string> store_source_lines(const std::string& path);

}  // namespace kernlint
