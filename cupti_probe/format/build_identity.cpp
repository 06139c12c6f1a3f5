#include "cupti_probe/format/build_identity.h"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kernlint::recording {
namespace {

constexpr std::size_t most_hashed_bytes = std::size_t{1} << 20;

void append_digits(std::string& text, std::uint8_t byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  text += digits[byte >> 4];
  text += digits[byte & 15];
}

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset ? bytes.substr(offset, size) : std::string_view();
}

template <typename Header>
bool read_header(std::string_view bytes, std::uint64_t offset, Header& header) {
  const std::string_view part = slice(bytes, offset, sizeof header);
  return !part.empty() && part.copy(reinterpret_cast<char*>(&header), sizeof header) != 0;
}

std::string_view find_build_id(std::string_view notes, std::uint64_t alignment) {
  const auto aligned = [&](std::uint64_t offset) { return (offset + alignment - 1) / alignment * alignment; };
  Elf64_Nhdr note{};
  for (std::uint64_t at = 0; read_header(notes, at, note);) {
    const std::uint64_t description = aligned(at + sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && slice(notes, at + sizeof note, note.n_namesz).starts_with("GNU")) {
      return slice(notes, description, note.n_descsz);
    }
    at = aligned(description + note.n_descsz);
  }
  return {};
}

}  // namespace

std::string build_identity(std::span<const Elf64_Phdr> segments,
                           const std::function<std::string_view(const Elf64_Phdr&)>& bytes_of) {
  std::string identity;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    for (const char byte : find_build_id(bytes_of(segment), segment.p_align == 8 ? 8 : 4)) {
      append_digits(identity, static_cast<std::uint8_t>(byte));
    }
    if (!identity.empty()) return identity;
  }
  constexpr std::uint64_t fnv_prime = 0x100000001b3;
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0 || (segment.p_flags & PF_R) == 0) continue;
    std::string_view code = bytes_of(segment);
    hash = (hash ^ code.size()) * fnv_prime;
    // Stripping changes the file header, which some linkers put into the first code segment.
    if (segment.p_offset == 0 && code.size() >= sizeof(Elf64_Ehdr)) code.remove_prefix(sizeof(Elf64_Ehdr));
    for (const char byte : code.substr(0, most_hashed_bytes))
      hash = (hash ^ static_cast<std::uint8_t>(byte)) * fnv_prime;
  }
  identity = "code-";
  for (int shift = 56; shift >= 0; shift -= 8) append_digits(identity, static_cast<std::uint8_t>(hash >> shift));
  return identity;
}

std::string build_identity_of_file(std::string_view bytes) {
  Elf64_Ehdr header{};
  if (!bytes.starts_with(ELFMAG) || !read_header(bytes, 0, header) || header.e_ident[EI_CLASS] != ELFCLASS64) return {};
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  for (std::size_t index = 0; index < segments.size(); ++index) {
    if (!read_header(bytes, header.e_phoff + index * sizeof(Elf64_Phdr), segments[index])) return {};
  }
  return build_identity(segments,
                        [&](const Elf64_Phdr& segment) { return slice(bytes, segment.p_offset, segment.p_filesz); });
}

}  // namespace kernlint::recording
