#pragma once

#include <elf.h>

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace kernlint::recording {

// The GNU build ID, or else a hash of the code. It is the same for a loaded module and for its file, stripped or not.
std::string build_identity(std::span<const Elf64_Phdr> segments,
                           const std::function<std::string_view(const Elf64_Phdr&)>& bytes_of);

// Empty when the bytes are not those of a 64-bit ELF file.
std::string build_identity_of_file(std::string_view bytes);

}  // namespace kernlint::recording
