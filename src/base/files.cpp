#include "base/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <system_error>
#include <utility>

#include "base/format.hpp"

namespace wavesmith::core {
namespace {

// Below this, one read costs less than a mapping and its page faults.
constexpr std::size_t smallest_mapping = 1 << 16;

std::string last_error() { return std::generic_category().message(errno); }

[[noreturn]] void refuse_input(const std::string& path) { throw_error("cannot read '{}': {}", path, last_error()); }

struct Closer {
  int descriptor;
  ~Closer() {
    if (descriptor >= 0) ::close(descriptor);
  }
};

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

// Whoever opened such a file goes on using it, so it must not be replaced.
bool names_open_file(std::string_view path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
}

// Renaming onto a symbolic link would replace the link, not the file behind it.
std::string follow_links(std::string path) {
  std::array<char, PATH_MAX> target;
  for (ssize_t size = 0; (size = ::readlink(path.c_str(), target.data(), target.size())) > 0;) {
    path = (target[0] == '/' ? "" : folder_of(path)).append(target.data(), size);
  }
  return path;
}

// Tries names beside `path` until `create` accepts one. Empty if it fails for another reason than a clash.
template <typename Create>
std::string claim_temporary_name(const std::string& path, Create create) {
  for (unsigned attempt = 0;; ++attempt) {
    std::string name = format("{}.wavesmith-{}-{}.tmp", folder_of(path), ::getpid(), attempt);
    if (create(name.c_str())) return name;
    if (errno != EEXIST) return "";
  }
}

}  // namespace

InputFile::InputFile(InputFile&& other) noexcept { *this = std::move(other); }

InputFile& InputFile::operator=(InputFile&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(added_, other.added_);
  std::swap(mapped_, other.mapped_);
  return *this;
}

InputFile::~InputFile() {
  if (mapped_ != 0) {
    ::munmap(data_, mapped_);
  } else {
    std::free(data_);
  }
}

InputFile InputFile::binary(const std::string& path, std::size_t stream_limit) {
  return open(path, stream_limit, false);
}

InputFile InputFile::source(const std::string& path, std::size_t stream_limit) {
  InputFile file = open(path, stream_limit, true);
  file.finish_source();
  return file;
}

InputFile InputFile::source_from(std::string_view text) {
  InputFile file;
  file.reserve(text.size());
  file.size_ = text.copy(reinterpret_cast<char*>(file.data_), text.size());
  file.finish_source();
  return file;
}

void InputFile::reserve(std::size_t size) {
  void* grown = std::realloc(data_, size + 1 + padding);
  if (grown == nullptr) throw std::bad_alloc();
  data_ = static_cast<std::uint8_t*>(grown);
}

void InputFile::finish_source() {
  added_ = size_ == 0 || data_[size_ - 1] != '\n' ? 1 : 0;
  if (added_ != 0) data_[size_++] = '\n';
  if (mapped_ == 0) std::memset(data_ + size_, 0, padding);
}

InputFile InputFile::open(const std::string& path, std::size_t stream_limit, bool as_source) {
  const Closer closer{path == "-" ? -1 : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  const int descriptor = path == "-" ? STDIN_FILENO : closer.descriptor;
  struct stat status{};
  if (descriptor < 0 || ::fstat(descriptor, &status) != 0) refuse_input(path);
  const std::size_t size = S_ISREG(status.st_mode) ? status.st_size : 0;

  InputFile file;
  if (size >= smallest_mapping && ::lseek(descriptor, 0, SEEK_CUR) == 0) {
    // The file is laid over zeroed pages, which supply the padding. Adding a '\n' copies one page at most.
    const int access = as_source ? PROT_READ | PROT_WRITE : PROT_READ;
    const std::size_t length = size + 1 + padding;
    void* room = ::mmap(nullptr, length, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED) refuse_input(path);
    file.data_ = static_cast<std::uint8_t*>(room);
    file.size_ = size;
    file.mapped_ = length;
    if (::mmap(room, size, access, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, descriptor, 0) == MAP_FAILED) {
      refuse_input(path);
    }
    return file;
  }

  for (std::size_t capacity = 0; size == 0 || file.size_ != size;) {
    if (file.size_ == capacity) file.reserve(capacity = size != 0 ? size : std::max(2 * capacity, smallest_mapping));
    const ssize_t count =
        ::read(descriptor, file.data_ + file.size_, std::min<std::size_t>(capacity - file.size_, 1 << 24));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) refuse_input(path);
    file.size_ += std::max<ssize_t>(count, 0);
    if (size == 0 && file.size_ > stream_limit) {
      throw_error("cannot read '{}': it is longer than the limit of {} bytes for a stream", path, stream_limit);
    }
  }
  return file;
}

OutputFile::OutputFile(std::string path, bool executable) : path_(std::move(path)) {
  if (path_ == "-") {
    descriptor_ = STDOUT_FILENO;
    return;
  }
  struct stat status{};
  const bool exists = ::stat(path_.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) fail();
  if (exists && (!S_ISREG(status.st_mode) || names_open_file(path_))) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    const mode_t mode = executable ? 0777 : 0666;
    destination_ = follow_links(path_);
    if (::access("/proc/self/fd", F_OK) == 0) {  // the only way to name a nameless file later
      descriptor_ = ::open(folder_of(destination_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    }
    if (descriptor_ < 0) {  // NFS, for one, has no nameless files
      temporary_ = claim_temporary_name(destination_, [&](const char* name) {
        descriptor_ = ::open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        return descriptor_ >= 0;
      });
    }
  }
  if (descriptor_ < 0) fail();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0 && path_ != "-") ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void OutputFile::fail() const {
  throw_error("cannot write {}: {}", path_ == "-" ? "to standard output" : "'" + path_ + "'", last_error());
}

bool OutputFile::is_terminal() const { return ::isatty(descriptor_) != 0; }

void OutputFile::write(Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail();
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
}

void OutputFile::commit() {
  if (destination_.empty()) return;
  if (temporary_.empty()) {
    const std::string handle = format("/proc/self/fd/{}", descriptor_);
    const auto link = [&](const char* name) {
      return ::linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    if (link(destination_.c_str())) return;
    temporary_ = claim_temporary_name(destination_, link);
    if (temporary_.empty()) fail();
  }
  if (::close(std::exchange(descriptor_, -1)) != 0 || std::rename(temporary_.c_str(), destination_.c_str()) != 0)
    fail();
  temporary_.clear();
}

void write_file(const std::string& path, Bytes bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace wavesmith::core
