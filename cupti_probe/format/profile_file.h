#pragma once

#include <string>
#include <string_view>

namespace kernlint::recording {

// A profile that is open and locked against its other writers, which may be on other machines. Every method throws
// std::system_error.
class ProfileFile {
 public:
  enum class Missing { fail, create };

  explicit ProfileFile(std::string path, Missing missing = Missing::fail);
  ~ProfileFile();
  ProfileFile(const ProfileFile&) = delete;
  ProfileFile& operator=(const ProfileFile&) = delete;

  // Writes all of the text or none of it.
  void append(std::string_view text);

  [[nodiscard]] std::string read() const;

  void clear();

  // Puts a new file in its place, so that a failure loses nothing. This object is of no more use afterwards.
  void replace(std::string_view text);

  // Tells other recorders that this one is at work, for as long as the returned descriptor stays open.
  [[nodiscard]] int announce_recorder() const;
  [[nodiscard]] bool has_recorder() const;

 private:
  std::string path_;
  int descriptor_ = -1;
};

}  // namespace kernlint::recording
