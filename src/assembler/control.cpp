// Directives that read other files, speak to the user, or end the source.
#include <unistd.h>

#include <algorithm>

#include "assembler/listing.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

std::string find_file(Assembler& as, const std::string& name, std::string_view where) {
  if (!as.options.file_access) fail(as, where, format("cannot read '{}': access to files is turned off", name));
  std::vector<std::string> candidates = {name == "-" ? "./-" : name};
  for (const std::string& folder : as.options.include_directories) candidates.push_back(format("{}/{}", folder, name));
  if (as.options.native) {
    const std::string_view includer = line_of(as, position_of(as, where)).file;
    candidates.push_back(format("{}{}", includer.substr(0, includer.rfind('/') + 1), candidates[0]));
  }
  for (const std::string& path : candidates) {
    if (path.find('\0') == std::string::npos && access(path.c_str(), F_OK) == 0) return path;
  }
  fail(as, where, format("cannot find '{}'; name its folder with -I", name));
}

struct Loaded {
  std::string path;
  std::string_view contents;
};

Loaded load_file(Assembler& as, const std::string& name, std::string_view where, bool is_source) {
  if (as.options.read_include) {
    if (const auto text = as.options.read_include(name)) {
      const std::string_view kept =
          is_source ? as.files.emplace_back(InputFile::source_from(*text)).text() : keep(as, *text);
      return {name, kept};
    }
  }
  std::string path = find_file(as, name, where);
  const std::uint64_t limit = std::min(as.options.limits.section_size, as.options.limits.expanded_bytes);
  try {
    as.files.push_back(is_source ? InputFile::source(path, limit) : InputFile::binary(path, limit));
  } catch (const Error& error) {
    fail(as, where, error.what());
  }
  if (std::ranges::find(as.dependencies, path) == as.dependencies.end()) as.dependencies.push_back(path);
  return {std::move(path), as.files.back().text()};
}

// Natively a name can mean different files in different folders.
std::string cache_key(Assembler& as, const std::string& name, std::string_view where) {
  const std::string_view includer = as.options.native && as.depth > 1 ? line_of(as, position_of(as, where)).file : "";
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
      Loaded file = load_file(as, name, where, true);
      known = as.included.emplace(std::move(key), add_source(as, std::move(file.path), file.contents, where)).first;
    } catch (const AbandonStatement&) {
      // Without the file, most of what follows would fail too.
      if (as.options.native) throw AbandonAssembly();
      throw;
    }
  }
  enter_source(as, as.sources[known->second], where);
}

void include_bytes(Assembler& as) {
  const std::string_view where = token_at(skip_space(as.at));
  const std::string name = read_string(as);
  Number skip;
  Number count{std::numeric_limits<std::int64_t>::max()};
  if (accept(as, ',') && peek(as) != ',') skip = read_number(as);
  if (accept(as, ',')) count = read_number(as);
  expect_end(as);
  const auto [known, is_new] = as.included_bytes.try_emplace(cache_key(as, name, where));
  if (is_new || known->second.data() == nullptr) known->second = load_file(as, name, where, false).contents;
  std::string_view bytes = known->second;
  if (std::uint64_t(skip.value) > bytes.size()) {
    fail(as, skip.where, format("cannot skip {} bytes of a file that has {}", skip.value, bytes.size()));
  }
  const std::uint64_t rest = bytes.size() - std::uint64_t(skip.value);
  if (as.options.native && !count.where.empty() && std::uint64_t(count.value) > rest)
    fail(as, count.where, format("the count must be from 0 to {}, the bytes that are left in the file", rest));
  if (count.value < 0) report(as, Severity::warning, count.where, "the count is negative, so nothing is included");
  bytes = bytes.substr(std::size_t(skip.value), std::size_t(std::max<std::int64_t>(count.value, 0)));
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

constexpr Directive table[] = {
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

Directives control_directives() { return table; }

}  // namespace wavesmith::core
