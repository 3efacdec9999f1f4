// Directives that read other files, speak to the user, or end the source.
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "assembler/listing.hpp"
#include "base/io/range_reader.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

namespace fs = std::filesystem;

struct Found {
  std::string name;  // for messages and depfiles
  std::string path;  // to open
};

// Where a path really leads, if that is into one of the folders.
std::optional<std::string> resolve_within(const std::string& path, std::span<const std::string> folders) {
  std::error_code failure;
  fs::path real = fs::canonical(path, failure);
  if (failure) return std::nullopt;
  for (const std::string& folder : folders) {
    const fs::path root = fs::canonical(folder, failure);
    if (!failure && std::mismatch(root.begin(), root.end(), real.begin(), real.end()).first == root.end())
      return real.string();
  }
  return std::nullopt;
}

// The message does not tell confined text whether a file is missing or out of its reach.
Found find_file(Assembler& as, const std::string& name, std::string_view where) {
  const AssemblerOptions& options = as.options;
  if (!options.file_access) fail(as, where, format("cannot read '{}': access to files is turned off", name));
  const std::string plain = name == "-" ? "./-" : name;
  std::vector<std::string> candidates;
  if (!options.confined || name.starts_with('/')) candidates.push_back(plain);
  for (const std::string& folder : options.include_directories) candidates.push_back(format("{}/{}", folder, name));
  if (has(as, Quirk::includes_beside_source)) {
    const std::string_view includer = line_of(as, position_of(as, where)).file;
    const std::string_view beside = includer.substr(0, includer.rfind('/') + 1);
    if (!beside.empty()) candidates.push_back(format("{}{}", beside, plain));
  }
  for (const std::string& path : candidates) {
    if (path.find('\0') != std::string::npos) continue;
    if (!options.confined && access(path.c_str(), F_OK) == 0) return {path, path};
    if (const auto real = options.confined ? resolve_within(path, options.include_directories) : std::nullopt)
      return {path, *real};
  }
  fail(as, where,
       options.confined
           ? format(
                 "cannot find '{}'; text in memory reaches only the includes and include directories that it is given",
                 name)
           : format("cannot find '{}'; name its folder with -I", name));
}

std::uint64_t stream_limit(const Assembler& as) {
  return std::min(as.options.limits.section_size, as.options.limits.expanded_bytes);
}

std::optional<std::string> ask_caller(const Assembler& as, const std::string& name) {
  return as.options.read_include ? as.options.read_include(name) : std::nullopt;
}

// Finds a file, has `read` read it, and returns its name.
template <typename Read>
std::string read_file(Assembler& as, const std::string& name, std::string_view where, Read read) {
  Found found = find_file(as, name, where);
  if (std::ranges::find(as.dependencies, found.name) == as.dependencies.end()) as.dependencies.push_back(found.name);
  try {
    read(OpenFile(std::move(found.path)));
  } catch (const Error& error) {
    fail(as, where, error.what());
  }
  return std::move(found.name);
}

struct Loaded {
  std::string path;
  std::string_view contents;
};

Loaded load_source(Assembler& as, const std::string& name, std::string_view where) {
  if (const auto text = ask_caller(as, name))
    return {name, as.files.emplace_back(InputFile::source_from(*text)).text()};
  std::string path = read_file(as, name, where, [&](const OpenFile& file) {
    if (const std::uint64_t limit = as.options.limits.expanded_bytes; file.size() > limit)
      throw_error("'{}' has {} bytes, more than {} (the limit 'expanded_bytes')", name, file.size(), limit);
    as.files.push_back(InputFile::source(file, stream_limit(as)));
  });
  return {std::move(path), as.files.back().text()};
}

// Natively a name can mean different files in different folders.
std::string cache_key(Assembler& as, const std::string& name, std::string_view where) {
  const std::string_view includer =
      has(as, Quirk::includes_beside_source) && as.depth > 1 ? line_of(as, position_of(as, where)).file : "";
  return format("{}\n{}", includer.substr(0, includer.rfind('/') + 1), name);
}

void include(Assembler& as) {
  const std::string_view where = token_at(skip_space(as.at));
  const std::string name = read_string(as);
  expect_end(as);
  std::string key = cache_key(as, name, where);
  auto known = as.included.find(key);
  if (known == as.included.end()) {
    try {
      Loaded file = load_source(as, name, where);
      known = as.included.emplace(std::move(key), add_source(as, std::move(file.path), file.contents, where)).first;
    } catch (const AbandonStatement&) {
      // Without the file, most of what follows would fail too.
      if (has(as, Quirk::stops_when_hopeless)) throw AbandonAssembly();
      throw;
    }
  }
  enter_source(as, as.sources[known->second], where);
}

// Of a large file only the wanted part is read, into `part`. Any other is kept whole, in `whole`.
// Returns the size of the file.
std::uint64_t load_bytes(Assembler& as, const std::string& name, std::string_view where, Range wanted,
                         std::string_view& whole, std::string& part) {
  constexpr std::uint64_t small_file = 1 << 20, cost_of_opening = 1 << 12;
  if (const auto text = ask_caller(as, name)) return (whole = keep(as, *text)).size();
  std::uint64_t size = 0;
  read_file(as, name, where, [&](const OpenFile& file) {
    if (file.size() <= small_file) {
      whole = as.files.emplace_back(InputFile::binary(file, stream_limit(as))).text();
      size = whole.size();
      return;
    }
    size = file.size();
    const Range range = Range{0, size}.part(wanted.offset, wanted.size);
    if (const std::uint64_t limit = as.options.limits.section_size; range.size > limit)
      throw_error("{} bytes of '{}' are more than {} (the limit 'section_size')", range.size, name, limit);
    part.resize(range.size);
    file.read(range.offset, {reinterpret_cast<std::uint8_t*>(part.data()), part.size()});
  });
  charge_expansion(as, 0, cost_of_opening + std::min(whole.size(), small_file), where);
  return size;
}

void include_bytes(Assembler& as) {
  const std::string_view where = token_at(skip_space(as.at));
  const std::string name = read_string(as);
  Number skip;
  Number count{std::numeric_limits<std::int64_t>::max()};
  if (accept(as, ',') && peek(as) != ',') skip = read_number(as);
  if (accept(as, ',')) count = read_number(as);
  expect_end(as);
  const Range wanted{std::uint64_t(skip.value), std::uint64_t(std::max<std::int64_t>(count.value, 0))};
  std::string_view& whole = as.included_bytes[cache_key(as, name, where)];
  std::string part;
  const std::uint64_t size = whole.data() != nullptr ? whole.size() : load_bytes(as, name, where, wanted, whole, part);
  if (wanted.offset > size)
    fail(as, skip.where, format("cannot skip {} bytes of a file that has {}", skip.value, size));
  const std::uint64_t rest = size - wanted.offset;
  if (!has(as, Quirk::lenient_counts) && !count.where.empty() && std::uint64_t(count.value) > rest)
    fail(as, count.where, format("the count must be from 0 to {}, the bytes that are left in the file", rest));
  if (count.value < 0) report(as, Severity::warning, count.where, "the count is negative, so nothing is included");
  const std::string_view bytes = whole.data() != nullptr ? whole.substr(wanted.offset, wanted.size) : part;
  emit_text(as, bytes);
  list_bytes(as, bytes);
}

std::string_view read_message(Assembler& as) {
  if (peek(as) != '"') fail_expected(as, "a string in quotes");
  const std::string_view message = read_name(as);
  expect_end(as);
  return message;
}

template <Severity Level>
void complain(Assembler& as) {
  report(as, Level, as.directive,
         at_end(as) ? format("the source says {}", as.directive) : std::string(read_message(as)));
}

void print(Assembler& as) {
  const std::string_view message = read_message(as);
  charge_expansion(as, 0, 4 * message.size(), as.directive);
  as.printed.append(message).append("\n");
}

void abort_assembly(Assembler& as) {
  const std::string_view reason = read_rest(as);
  report(as, Severity::error, as.directive,
         format("the source aborts assembly{}{}", reason.empty() ? "" : ": ", reason));
  throw AbandonAssembly();
}

void end_source(Assembler& as) {
  expect_end(as);
  as.stopped = true;
}

void ignore(Assembler& as) { read_rest(as); }

constexpr Directive control_table[] = {
    {".include", include},
    {".incbin", include_bytes},
    {".error", complain<Severity::error>},
    {".err", complain<Severity::error>},
    {".warning", complain<Severity::warning>},
    {".print", print},
    {".abort", abort_assembly},
    {".end", end_source},
    {".extern", ignore},
    {".line", ignore},
    {".lto_discard", ignore},
};

}  // namespace

Directives control_directives() { return control_table; }

}  // namespace wavesmith::core
