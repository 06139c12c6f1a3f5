#include "cupti_probe/format/profile_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <thread>
#include <utility>

namespace kernlint::recording {
namespace {

// Two bytes of the file serve as locks.
constexpr off_t writer_byte = 0;
constexpr off_t recorder_byte = 1;

[[noreturn]] void fail(int error) { throw std::system_error(error, std::generic_category()); }

struct flock lock_on(off_t byte, short type) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = byte;
  lock.l_len = 1;
  return lock;
}

bool set_lock(int descriptor, off_t byte, short type) {
  const struct flock lock = lock_on(byte, type);
  return fcntl(descriptor, F_OFD_SETLK, &lock) == 0;
}

// A stopped process may hold the lock, and some file systems have none. Appending is then the lesser risk.
void wait_for_other_writers(int descriptor) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  while (!set_lock(descriptor, writer_byte, F_WRLCK) && (errno == EAGAIN || errno == EACCES) &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

bool was_replaced(int descriptor, const std::string& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino != named.st_ino;
}

// Returns 0 or an errno value.
int write_all(int descriptor, off_t start, std::string_view text) {
  // Passing the limit would raise SIGXFSZ, which kills the program.
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(start) + text.size() > limit.rlim_cur) return EFBIG;
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
  return 0;
}

}  // namespace

ProfileFile::ProfileFile(std::string path, Missing missing) : path_(std::move(path)) {
  constexpr int most_attempts = 4;
  for (int attempt = 1;; ++attempt) {
    descriptor_ = open(path_.c_str(), O_RDWR | O_APPEND | O_CLOEXEC | (missing == Missing::create ? O_CREAT : 0), 0666);
    if (descriptor_ < 0) fail(errno);
    wait_for_other_writers(descriptor_);
    if (attempt == most_attempts || !was_replaced(descriptor_, path_)) return;
    close(descriptor_);
  }
}

ProfileFile::~ProfileFile() {
  set_lock(descriptor_, writer_byte, F_UNLCK);  // a forked child may share the descriptor
  close(descriptor_);
}

void ProfileFile::append(std::string_view text) {
  const off_t start = lseek(descriptor_, 0, SEEK_END);
  if (start < 0) fail(errno);
  if (const int error = write_all(descriptor_, start, text)) {
    [[maybe_unused]] const int undone = ftruncate(descriptor_, start);  // readers pass over a torn line anyway
    fail(error);
  }
}

std::string ProfileFile::read() const {
  std::string text;
  std::array<char, 65536> block{};
  while (const ssize_t size = pread(descriptor_, block.data(), block.size(), static_cast<off_t>(text.size()))) {
    if (size < 0 && errno != EINTR) fail(errno);
    if (size > 0) text.append(block.data(), static_cast<std::size_t>(size));
  }
  return text;
}

void ProfileFile::clear() {
  if (ftruncate(descriptor_, 0) != 0) fail(errno);
}

void ProfileFile::replace(std::string_view text) {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail(errno);
  std::string temporary = path_ + ".XXXXXX";
  const int descriptor = mkostemp(temporary.data(), O_CLOEXEC);
  if (descriptor < 0) fail(errno);
  int error = write_all(descriptor, 0, text);
  fchmod(descriptor, status.st_mode & 0777);
  if (close(descriptor) != 0 && error == 0) error = errno;
  if (error == 0 && std::rename(temporary.c_str(), path_.c_str()) != 0) error = errno;
  if (error == 0) return;
  unlink(temporary.c_str());
  fail(error);
}

int ProfileFile::announce_recorder() const {
  const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail(errno);
  set_lock(descriptor, recorder_byte, F_RDLCK);
  return descriptor;
}

bool ProfileFile::has_recorder() const {
  struct flock lock = lock_on(recorder_byte, F_WRLCK);
  return fcntl(descriptor_, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace kernlint::recording
