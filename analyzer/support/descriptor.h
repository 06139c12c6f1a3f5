#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <string_view>

namespace kernlint {

// Owns an open file. The reading and writing calls return false and leave the cause in errno.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  ~Descriptor() {
    if (valid()) close(number_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] bool valid() const { return number_ >= 0; }

  [[nodiscard]] bool write_all(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = write(number_, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) return false;
      if (written > 0) bytes.remove_prefix(written);
    }
    return true;
  }

  // Stops soon after `limit` bytes, so that an endless file is seen to be too long.
  [[nodiscard]] bool read_all(std::string& bytes, std::size_t limit) const {
    char block[1 << 16];
    while (bytes.size() <= limit) {
      const ssize_t count = read(number_, block, sizeof block);
      if (count == 0) break;
      if (count < 0 && errno != EINTR) return false;
      if (count > 0) bytes.append(block, count);
    }
    return true;
  }

 private:
  int number_;
};

}  // namespace kernlint
