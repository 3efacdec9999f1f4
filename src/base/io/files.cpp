#include "base/io/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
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
#include <tuple>
#include <utility>

#include "base/format.hpp"

namespace wavesmith::core {
namespace {

constexpr std::size_t longest_read = 1 << 24;

std::string last_error() { return std::generic_category().message(errno); }

[[noreturn]] void refuse_changed(const std::string& path) {
  throw_error("cannot read '{}': it has changed since it was opened", path);
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

// Gives a new file the rights of the one that it replaces. What cannot be passed on is never made up for by allowing
// more. Some file systems have no rights to set, and there the new file stays as private as it was made.
void inherit_rights(int descriptor, const std::string& path, const struct stat& old) {
  constexpr const char* acl_name = "system.posix_acl_access";
  mode_t mode = old.st_mode & 07777;
  if (::fchown(descriptor, old.st_uid, gid_t(-1)) != 0) mode &= ~mode_t(S_ISUID);
  bool same_group = ::fchown(descriptor, uid_t(-1), old.st_gid) == 0;
  std::string acl(std::max<ssize_t>(::getxattr(path.c_str(), acl_name, nullptr, 0), 0), '\0');
  if (!acl.empty() && same_group) {
    same_group = ::getxattr(path.c_str(), acl_name, acl.data(), acl.size()) == ssize_t(acl.size()) &&
                 ::fsetxattr(descriptor, acl_name, acl.data(), acl.size(), 0) == 0;
  } else {
    ::fremovexattr(descriptor, acl_name);  // the folder may have handed one down
  }
  if (!same_group) mode = (mode & ~mode_t(S_ISGID | S_IRWXG)) | (mode & (mode & S_IRWXO) << 3);
  ::fchmod(descriptor, mode);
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

// Whoever opened such a file goes on using it, so it must not be replaced.
bool is_stream_name(std::string_view path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/");
}

// Renaming onto a symbolic link would replace the link, not the file behind it.
std::string follow_links(std::string path) {
  constexpr int most_links = 40;  // as in the kernel
  std::array<char, PATH_MAX> target;
  for (int links = 0; links < most_links; ++links) {
    const ssize_t size = ::readlink(path.c_str(), target.data(), target.size());
    if (size <= 0) break;
    path = (target[0] == '/' ? "" : folder_of(path)).append(target.data(), size);
  }
  return path;
}

OpenFile::OpenFile(std::string path) : path_(std::move(path)) {
  descriptor_ = path_ == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail();
  try {
    opened_ = stamp();
  } catch (...) {
    ::close(descriptor_);
    throw;
  }
  if (!S_ISREG(opened_.mode) || opened_.size == 0) return;
  if (path_ == "-") {
    start_ = std::clamp<std::int64_t>(::lseek(descriptor_, 0, SEEK_CUR), 0, opened_.size);
    ::lseek(descriptor_, 0, SEEK_END);  // as reading it would
  }
  size_ = opened_.size - start_;
}

OpenFile::~OpenFile() { ::close(descriptor_); }

void OpenFile::fail() const { throw_error("cannot read '{}': {}", path_, last_error()); }

OpenFile::Stamp OpenFile::stamp() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) fail();
  const auto nanoseconds = [](timespec time) { return std::int64_t(time.tv_sec * 1'000'000'000ULL + time.tv_nsec); };
  return {status.st_size, nanoseconds(status.st_mtim), nanoseconds(status.st_ctim), status.st_nlink, status.st_mode};
}

// A writer can put the time of modification back, as `cp -p` does, but not the time of change. That one also moves
// when the file is deleted, linked or replaced by another, all of which leave its bytes alone.
void OpenFile::check_unchanged() const {
  const Stamp now = stamp();
  const bool explained = now.links != opened_.links || now.mode != opened_.mode;
  if (now.size != opened_.size || now.modified != opened_.modified || (now.changed != opened_.changed && !explained))
    refuse_changed(path_);
}

void OpenFile::check_piece(std::uint64_t size) const {
  if (size > largest_piece)
    throw_error("cannot read '{}': {} bytes in one piece are more than the limit of {}", path_, size, largest_piece);
}

std::size_t OpenFile::read_up_to(std::uint64_t offset, std::span<std::uint8_t> out) const {
  std::size_t done = 0;
  while (done < out.size()) {
    const ssize_t count =
        ::pread(descriptor_, &out[done], std::min(out.size() - done, longest_read), off_t(start_ + offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail();
    done += std::max<ssize_t>(count, 0);
  }
  check_unchanged();
  return done;
}

void OpenFile::read(std::uint64_t offset, std::span<std::uint8_t> out) const {
  if (read_up_to(offset, out) != out.size()) refuse_changed(path_);
}

InputFile InputFile::binary(const std::string& path, std::size_t stream_limit) {
  return binary(OpenFile(path), stream_limit);
}

InputFile InputFile::binary(const OpenFile& from, std::size_t stream_limit) {
  InputFile file;
  if (from.size() == 0) {
    file.read_stream(from, stream_limit);
  } else {
    from.check_piece(from.size());
    file.data_ = dense_block(from.size() + 1 + padding);
    file.size_ = from.read_up_to(0, {file.data_.get(), from.size()});  // a file in /sys is shorter than it says
  }
  return file;
}

InputFile InputFile::source(const std::string& path, std::size_t stream_limit) {
  return source(OpenFile(path), stream_limit);
}

InputFile InputFile::source(const OpenFile& from, std::size_t stream_limit) {
  InputFile file = binary(from, stream_limit);
  file.finish_source();
  return file;
}

InputFile InputFile::source_from(std::string_view text) {
  InputFile file;
  file.data_ = dense_block(text.size() + 1 + padding);
  file.size_ = text.copy(reinterpret_cast<char*>(file.data_.get()), text.size());
  file.finish_source();
  return file;
}

void InputFile::finish_source() {
  std::uint8_t* data = data_.get();
  added_ = size_ == 0 || data[size_ - 1] != '\n' ? 1 : 0;
  if (added_ != 0) data[size_++] = '\n';
  std::memset(data + size_, 0, padding);
}

void InputFile::read_stream(const OpenFile& from, std::size_t limit) {
  for (std::size_t capacity = 0;;) {
    if (size_ == capacity) {
      capacity = std::max<std::size_t>(2 * capacity, 1 << 16);
      void* grown = std::realloc(data_.get(), capacity + 1 + padding);
      if (grown == nullptr) throw std::bad_alloc();
      std::ignore = data_.release();
      data_.reset(static_cast<std::uint8_t*>(grown));
    }
    const ssize_t count = ::read(from.descriptor_, data_.get() + size_, std::min(capacity - size_, longest_read));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) from.fail();
    size_ += std::max<ssize_t>(count, 0);
    if (size_ > limit)
      throw_error("cannot read '{}': it is longer than the limit of {} bytes for a stream", from.path_, limit);
  }
  if (S_ISREG(from.opened_.mode) && from.stamp().size != from.opened_.size) refuse_changed(from.path_);
}

OutputFile::OutputFile(std::string path, bool executable) : path_(std::move(path)) {
  if (path_ == "-") {
    descriptor_ = STDOUT_FILENO;
    return;
  }
  struct stat status{};
  const bool exists = ::stat(path_.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) fail();
  if (exists && (!S_ISREG(status.st_mode) || is_stream_name(path_))) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    const mode_t mode = exists ? status.st_mode & 0600 : executable ? 0777 : 0666;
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

bool OutputFile::link_as(const char* name) const {
  return ::linkat(AT_FDCWD, format("/proc/self/fd/{}", descriptor_).c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

void OutputFile::commit() {
  if (destination_.empty()) return;
  if (temporary_.empty() && link_as(destination_.c_str())) return;
  // A nameless file gets its name first, because one that is given away may not be linked.
  if (temporary_.empty())
    temporary_ = claim_temporary_name(destination_, [&](const char* name) { return link_as(name); });
  if (temporary_.empty()) fail();
  if (struct stat old{}; ::stat(destination_.c_str(), &old) == 0) inherit_rights(descriptor_, destination_, old);
  if (::close(std::exchange(descriptor_, -1)) != 0 || std::rename(temporary_.c_str(), destination_.c_str()) != 0)
    fail();
  temporary_.clear();
}

void OutputFile::commit_as_new() {
  if (destination_.empty()) return;
  if (temporary_.empty()) {
    if (!link_as(destination_.c_str())) fail();
    return;
  }
  if (::close(std::exchange(descriptor_, -1)) != 0) fail();
  // NFS has only the first way, and FAT only the second.
  if (::link(temporary_.c_str(), destination_.c_str()) == 0) return;
  if (errno == EEXIST ||
      ::renameat2(AT_FDCWD, temporary_.c_str(), AT_FDCWD, destination_.c_str(), RENAME_NOREPLACE) != 0)
    fail();
  temporary_.clear();
}

void write_file(const std::string& path, Bytes bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace wavesmith::core
