// `wavesmith bundler`: what builds pass to clang-offload-bundler to bundle, list and unbundle code objects.
#include <algorithm>
#include <cstdlib>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "base/printable.hpp"
#include "cli/commands.hpp"
#include "cli/frame/terminal.hpp"
#include "cli/llvm/bundle_id.hpp"
#include "cli/llvm/launcher.hpp"
#include "cli/llvm/versions.hpp"
#include "object/container/bundle.hpp"
#include "object/container/bundle_writer.hpp"
#include "object/elf/reader.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

constexpr Option option_list[] = {
    {"--type", "o|bc|gch|ast", "The kind of the files; all of these make the same binary bundle"},
    {"--targets", "IDS", "Such as host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx942"},
    {"--input", "FILE", "One for each target, or the bundle"},
    {"--output", "FILE", "The bundle, or one for each target"},
    {"--inputs", "FILES", "The same as --input, with commas between them"},
    {"--outputs", "FILES", "The same for --output"},
    {"--bundle-align", "N", "Start each entry at a multiple of this"},
    {"--compress", "", "Compress the bundle with zstd"},
    {"--compression-level", "N", "By default 3"},
    {"--list", "", "Show the IDs of a bundle's entries"},
    {"--unbundle", "", "Write the entry that suits each target"},
    {"--allow-missing-bundles", "", "Write an empty file for a target that has none"},
    {"--hip-openmp-compatible", "", "Let the kinds hip and openmp stand for each other"},
    limit_option,
};

// What is to be written to standard output, and to each file.
struct Outcome {
  std::string listing;
  std::vector<std::pair<std::string, core::SharedBytes>> files;
};

std::vector<std::string> paths(const Arguments& arguments, std::string_view each, std::string_view list) {
  arguments.allow_one_of({each, list});
  return arguments.has(list) ? arguments.list(list) : arguments.values(each);
}

void require_count(std::span<const std::string> given, std::size_t count, std::string_view what) {
  if (given.size() != count) throw UsageError(format("expected {} {}, not {}", count, what, given.size()));
}

// LLVM's own variables, which builds set for the bundler that clang runs.
std::optional<int> setting(const char* name) {
  const char* ignore = std::getenv("OFFLOAD_BUNDLER_IGNORE_ENV_VAR");
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0' || (ignore != nullptr && std::string_view(ignore) == "1")) return std::nullopt;
  return int(integer_in(value, name));
}

std::vector<std::uint8_t> compressed(core::Bytes bundle, const Arguments& arguments) {
  const int version = setting("COMPRESSED_BUNDLE_FORMAT_VERSION").value_or(3);
  if (version != 2 && version != 3)
    core::throw_error("COMPRESSED_BUNDLE_FORMAT_VERSION must be 2 or 3, not {}", version);
  const std::optional<int> level = arguments.has("--compression-level")
                                       ? int(integer_in(arguments.value("--compression-level"), "--compression-level"))
                                       : setting("OFFLOAD_BUNDLER_COMPRESSION_LEVEL");
  return core::compress_bundle(bundle, {.version = unsigned(version), .level = level});
}

core::SharedBytes bundle(std::span<const BundleId> ids, std::span<const std::string> inputs,
                         const Arguments& arguments) {
  const auto hosts = std::ranges::count_if(ids, &BundleId::is_host);
  if (hosts > 1 || (hosts == 0 && !std::ranges::all_of(ids, &BundleId::is_hip)))
    core::throw_error("expected one target for the host, not {}", hosts);
  std::deque<core::InputFile> files;
  std::vector<core::BundleInput> entries;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    entries.push_back({ids[i].text(), files.emplace_back(core::InputFile::binary(inputs[i])).bytes()});
    if (ids[i].is_host() && arguments.value("--type") == "o" && core::is_elf(entries[i].contents))
      core::throw_error("adding sections to the host's object '{}', as for -fgpu-rdc, is not supported", inputs[i]);
  }
  const auto bytes = std::make_shared<std::vector<std::uint8_t>>(
      core::write_bundle(entries, arguments.number("--bundle-align").value_or(1)));
  if (arguments.has("--compress") || setting("OFFLOAD_BUNDLER_COMPRESS") == 1) *bytes = compressed(*bytes, arguments);
  return {*bytes, bytes};
}

struct Bundle {
  core::SharedBytes whole;  // decompressed
  std::vector<core::BundleTableEntry> entries;
};

// As in LLVM, a file that is no bundle has no entries.
Bundle read_bundle(const std::string& path, const Limits& limits) {
  const core::RangeReader file = core::RangeReader::open(path);
  try {
    core::Window window(file);
    const bool packed = core::text_of(window[file.whole().part(0, 4)]) == core::compressed_bundle_magic;
    Bundle found{packed
                     ? unpack(file, read_compressed_header(window, file.whole(), limits.decompressed_size).data, true)
                     : file.read(file.whole())};
    if (core::is_elf(found.whole.bytes)) {
      const core::ElfFile object(found.whole.bytes);
      for (const core::ElfSection& section : object.sections()) {
        if (section.name.starts_with(core::bundle_magic))
          throw Error("an object with a section for each entry is not supported; 'wavesmith extract' reads it");
      }
    }
    if (!core::text_of(found.whole.bytes).starts_with(core::bundle_magic)) return found;
    const core::RangeReader plain(found.whole);
    core::Window table(plain);
    read_bundle_table(table, plain.whole(), [&](const core::BundleTableEntry& entry) {
      if (!entry.problem.empty()) core::throw_error("the entry '{}' is damaged: {}", entry.id, entry.problem);
      found.entries.push_back(entry);
    });
    return found;
  } catch (const Error& error) {
    core::throw_error("{}: {}", path, error.what());
  }
}

core::SharedBytes entry_for(const BundleId& wanted, const Bundle& from, const Arguments& arguments) {
  const bool hip_is_openmp = arguments.has("--hip-openmp-compatible");
  for (const core::BundleTableEntry& entry : from.entries) {
    if (suits(parse_bundle_id(entry.id), wanted, hip_is_openmp))
      return core::RangeReader(from.whole).read(entry.contents.size == 0 ? core::Range{} : entry.contents);
  }
  if (!arguments.has("--allow-missing-bundles")) core::throw_error("Can't find bundles for {}", wanted.text());
  return wanted.is_host() && from.entries.empty() ? from.whole : core::SharedBytes{};
}

Outcome work_out(const Arguments& arguments, core::FileLedger& ledger) {
  arguments.allow_one_of({"--list", "--unbundle"});
  if (!arguments.has("--type")) throw UsageError("--type is missing");
  const std::vector<std::string> inputs = paths(arguments, "--input", "--inputs");
  const std::vector<std::string> outputs = paths(arguments, "--output", "--outputs");
  const std::vector<BundleId> ids = parse_bundle_targets(arguments.list("--targets"));
  if (ids.empty() != arguments.has("--list")) throw UsageError("either --list or --targets must be given");
  const bool bundles = !arguments.has("--list") && !arguments.has("--unbundle");
  require_count(inputs, bundles ? ids.size() : 1, "--input");
  require_count(outputs, bundles ? 1 : ids.size(), "--output");
  for (const std::string& path : inputs) hand_on_if_stream(arguments, path);
  ledger.add_inputs(inputs);
  if (bundles) return {.files = {{outputs[0], bundle(ids, inputs, arguments)}}};

  const Bundle found = read_bundle(inputs[0], limits_from(arguments));
  Outcome outcome;
  for (std::size_t i = 0; i < ids.size(); ++i)
    outcome.files.emplace_back(outputs[i], entry_for(ids[i], found, arguments));
  for (const core::BundleTableEntry& entry : found.entries) {
    if (ids.empty()) outcome.listing += core::printable(entry.id) + '\n';
  }
  return outcome;
}

int run(const Arguments& arguments) {
  core::FileLedger ledger = arguments.files();
  const Outcome outcome = or_hand_on(arguments, [&] { return work_out(arguments, ledger); });
  if (arguments.has("--list")) ledger.add_output("-");
  for (const auto& file : outcome.files) ledger.add_output(file.first);
  std::deque<core::OutputFile> outputs;
  for (const auto& [path, contents] : outcome.files) outputs.emplace_back(path).write(contents.bytes);
  for (core::OutputFile& output : outputs) output.commit();
  print(outcome.listing);
  return 0;
}

std::string version_text(const Arguments& /*arguments*/) { return vendor_line("clang-offload-bundler version"); }

}  // namespace

constexpr Command bundler_command{
    .name = "bundler",
    .summary = "Bundle, list and unbundle as clang-offload-bundler does",
    .options = option_list,
    .run = run,
    .dialect = Dialect::llvm,
    .version = version_text,
};

}  // namespace wavesmith::cli
