#include "object/container/container.hpp"

#include <array>
#include <filesystem>
#include <utility>

#include "base/naming_errors.hpp"
#include "base/spelling.hpp"
#include "object/container/bundle.hpp"
#include "object/elf/reader.hpp"

namespace wavesmith::core {
namespace {

bool names_regular_file(const std::string& path) {
  std::error_code failure;
  return path != "-" && std::filesystem::is_regular_file(path, failure);
}

}  // namespace

bool names_container(const std::string& path) {
  if (!names_regular_file(path)) return false;
  const OpenFile file(path);
  std::array<std::uint8_t, 32> head{};
  if (file.size() < head.size()) return false;
  file.read(0, head);
  return is_container(head);
}

ScannedFile open_for_scan(const std::string& path) {
  return {RangeReader::open(path), names_regular_file(path) ? path : ""};
}

Container::Container(ScannedFile file, std::string name, std::uint64_t decompressed_limit)
    : name_(std::move(name)),
      found_(naming_errors(name_, [&] { return scan_container(std::move(file), decompressed_limit); })),
      unpacked_(found_.packed.size()) {
  if (found_.members.empty())
    throw NoMatch(format("{}: there is no AMD GPU code in it:{}", name_, list_candidates(skipped())));
  for (std::size_t i = 0; i < found_.members.size(); ++i) {
    if (found_.members[i].target_id.empty()) read_target(i);
  }
  latest_.reset();
}

void Container::read_target(std::size_t index) {
  Member& member = found_.members[index];
  bool is_intact = false;  // but for a processor that we don't know, which leaves the target empty
  try {
    const SharedBytes outline = load(index, Detail::target);
    const ElfFile file(outline.bytes);
    is_intact = true;
    member.target_id = target_id(file.target());
  } catch (const Error& error) {
    if (!is_intact) member.problem = error.what();
  }
}

const Member& Container::member(std::size_t index) const {
  if (index >= members().size()) throw_error("{} has no object {}: it has {}", name_, index, members().size());
  return members()[index];
}

std::string Container::name_of(const Member& member) const {
  std::string name = name_;
  if (!member.archive_member.empty()) name += format("({})", member.archive_member);
  if (member.bundle >= 0) {
    name += format("({}{}{})", member.bundle, member.target_id.empty() ? "" : ":", member.target_id);
  } else if (!member.entry_id.empty()) {
    name += format("({})", member.target_id);
  }
  return name;
}

std::vector<std::string> Container::skipped() const {
  std::vector<std::string> lines;
  lines.reserve(found_.skipped.size());
  for (const Member& entry : found_.skipped) lines.push_back(format("{}: {}", name_of(entry), entry.problem));
  return lines;
}

std::vector<std::string> Container::files() const {
  std::vector<std::string> paths;
  for (const ScannedFile& file : std::span(found_.files).subspan(1)) paths.push_back(file.path);
  return paths;
}

SharedBytes Container::outline() const {
  const RangeReader& file = found_.files[0].reader;
  return read_outline(file, file.whole(), Detail::sections);
}

SharedBytes Container::unpacked(const Member& member) const {
  const std::scoped_lock lock(mutex_);
  Unpacked& known = unpacked_[member.packed];
  if (!known.problem.empty()) throw Error(known.problem);
  SharedBytes data{known.bytes, known.owner.lock()};
  latest_.reset();
  if (data.owner == nullptr) {
    try {
      data = unpack(found_.files[member.file].reader, found_.packed[member.packed], !known.verified);
    } catch (const Error& error) {
      known.problem = error.what();  // its other members would only find the same
      throw;
    }
    known = {data.owner, data.bytes, true};
  }
  latest_ = data.owner;
  return data;
}

SharedBytes Container::load(std::size_t index, Detail detail) const {
  const Member& wanted = member(index);
  if (!wanted.problem.empty()) throw Error(wanted.problem);
  const Range range{wanted.offset, wanted.size};
  SharedBytes loaded = wanted.packed == Member::stored ? read_outline(found_.files[wanted.file].reader, range, detail)
                                                       : RangeReader(unpacked(wanted)).read(range);
  if (is_bitcode(loaded.bytes)) throw_error("it is LLVM bitcode, not machine code");
  return loaded;
}

}  // namespace wavesmith::core
