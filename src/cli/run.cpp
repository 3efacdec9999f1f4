// `wavesmith run`: a kernel on the CPU.
#include "wavesmith/run.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <deque>

#include "base/io/files.hpp"
#include "cli/assembling.hpp"
#include "cli/commands.hpp"
#include "cli/examining.hpp"
#include "cli/frame/npy.hpp"
#include "cli/json.hpp"
#include "emulator/driver.hpp"
#include "report/findings.hpp"
#include "report/run_views.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

// Decimal, or hexadecimal after 0x. Leading zeros don't make it octal.
std::optional<std::uint64_t> natural_in(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  const char* end = text.data() + text.size();
  std::uint64_t number = 0;
  const auto [stop, problem] = std::from_chars(text.data() + (is_hex ? 2 : 0), end, number, is_hex ? 16 : 10);
  return stop == end && problem == std::errc() ? std::optional(number) : std::nullopt;
}

std::uint64_t size_in(std::string_view text, std::string_view name, std::uint64_t most) {
  const std::optional<std::uint64_t> size = natural_in(text);
  if (!size || *size > most) throw UsageError(format("{} needs a number from 0 to {}, not '{}'", name, most, text));
  return *size;
}

// Raises `count` to the number of dimensions that are given.
Dimensions dimensions_in(const Arguments& arguments, std::string_view name, unsigned& count) {
  if (!arguments.has(name)) throw UsageError(format("{} is required", name));
  const std::string text = arguments.value(name);
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() > 3 || std::ssize(parts) != std::ranges::count(text, ',') + 1)
    throw UsageError(format("{} needs one to three numbers with commas between them, not '{}'", name, text));
  count = std::max(count, unsigned(parts.size()));
  const auto size = [&](std::size_t i) {
    return i < parts.size() ? std::uint32_t(size_in(parts[i], name, UINT32_MAX)) : 1;
  };
  return {size(0), size(1), size(2)};
}

// In hexadecimal a signed number may be given by its bits.
std::optional<std::uint64_t> integer_bits(std::string_view text, bool is_signed, unsigned bits) {
  const bool is_negative = text.starts_with('-');
  const std::optional<std::uint64_t> magnitude = natural_in(text.substr(is_negative || text.starts_with('+') ? 1 : 0));
  const std::uint64_t all = ~std::uint64_t{0} >> (64 - bits);
  const std::uint64_t most = is_negative                            ? (is_signed ? all / 2 + 1 : 0)
                             : is_signed && !text.starts_with("0x") ? all / 2
                                                                    : all;
  if (!magnitude || *magnitude > most) return std::nullopt;
  return is_negative ? 0 - *magnitude : *magnitude;
}

std::optional<std::uint64_t> real_bits(const std::string& text, unsigned bits) {
  char* end = nullptr;
  errno = 0;
  const double number = bits == 32 ? std::strtof(text.c_str(), &end) : std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || (errno != 0 && std::isinf(number))) return std::nullopt;
  return core::emulator::float_bits(number, bits / 8);
}

RunArgument number_in(std::string_view type, const std::string& text) {
  const auto bits = unsigned(natural_in(type.substr(1)).value_or(0));
  const std::optional<std::uint64_t> number =
      type[0] == 'f' ? real_bits(text, bits) : integer_bits(text, type[0] == 'i', bits);
  if (!number) throw UsageError(format("'{}' is no number that fits {}", text, type));
  return RunArgument::of_bytes(std::as_bytes(std::span(&*number, 1)).first(bits / 8));
}

RunArgument bytes_in(std::string_view digits) {
  std::vector<std::uint8_t> bytes(digits.size() / 2);
  if (digits.size() % 2 != 0 || digits.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos)
    throw UsageError(format("hex: needs two hexadecimal digits for each byte, not '{}'", digits));
  for (std::size_t i = 0; i < bytes.size(); ++i) std::from_chars(&digits[2 * i], &digits[2 * i] + 2, bytes[i], 16);
  return RunArgument::of_bytes(std::as_bytes(std::span(bytes)));
}

// The values of --arg, and the memory of those that are buffers.
class Values {
 public:
  std::vector<RunArgument> list;
  std::vector<std::string> paths;

  void add(const std::string& text) {
    constexpr std::string_view number_types[] = {"i8",  "i16", "i32", "i64", "u8", "u16",
                                                 "u32", "u64", "f16", "f32", "f64"};
    const std::size_t colon = text.find(':');
    const std::string kind = colon == std::string::npos ? "" : text.substr(0, colon), rest = text.substr(colon + 1);
    headers_.emplace_back();
    if (text == "null") {
      list.emplace_back();
    } else if (kind == "file") {
      add_file(rest);
    } else if (kind == "zeros") {
      const std::uint64_t size = size_in(rest, "zeros:", core::emulator::largest_buffer);
      list.emplace_back(std::span(blocks_.emplace_back(core::sparse_block(size + 1)).get(), size));
    } else if (kind == "local") {
      list.push_back(RunArgument::local(size_in(rest, "local:", UINT32_MAX)));
    } else if (kind == "hex") {
      list.push_back(bytes_in(rest));
    } else if (std::ranges::find(number_types, kind) != std::end(number_types)) {
      list.push_back(number_in(kind, rest));
    } else {
      throw UsageError(
          format("--arg takes file:PATH, zeros:BYTES, null, local:BYTES, hex:DIGITS or a number such as "
                 "u32:7 or f32:2.5, not '{}'",
                 text));
    }
  }

  /// An array keeps the type and shape that it came with.
  void write(std::size_t index, const std::string& path, core::OutputFile& file) const {
    const std::span<std::byte> memory = list[index].memory;
    if (path.ends_with(".npy"))
      file.write(core::bytes_of(headers_[index].empty() ? npy_header(memory.size()) : headers_[index]));
    file.write({reinterpret_cast<const std::uint8_t*>(memory.data()), memory.size()});
  }

 private:
  void add_file(const std::string& path) {
    const std::string_view contents = files_.emplace_back(core::InputFile::binary(path)).text();
    paths.push_back(path);
    if (path.ends_with(".npy") || is_npy(contents))
      headers_.back() = contents.substr(0, npy_header_size(contents, path));
    // An InputFile is a copy, so the kernel may have it.
    list.emplace_back(std::span(const_cast<char*>(contents.data()), contents.size()).subspan(headers_.back().size()));
  }

  std::vector<std::string> headers_;  // of each argument, if it is from a .npy file
  std::deque<core::InputFile> files_;
  std::vector<core::MemoryBlock> blocks_;
};

// It is opened before the run, so that a long one is not lost to a wrong path.
struct Save {
  std::size_t index;
  std::string path;
  core::OutputFile file;

  Save(std::size_t argument, const std::string& name) : index(argument), path(name), file(name) {}
};

void add_save(std::deque<Save>& saves, const std::string& text, const Values& values, core::FileLedger& ledger) {
  const auto [number, path] = split_at_equals(text, "N=FILE after --save");
  const std::uint64_t index = size_in(number, "--save", UINT32_MAX);
  if (index >= values.list.size())
    throw UsageError(format("--save names argument {}, but there are {}, counted from 0", index, values.list.size()));
  if (values.list[index].memory.data() == nullptr)
    throw UsageError(format("--save names argument {}, which is no buffer", index));
  ledger.add_output(path);
  if (saves.emplace_back(index, path).file.is_terminal())
    throw UsageError("a buffer is binary, so name a file for --save");
}

// One line on a terminal, once the run has taken a while. It is wiped at the end.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (is_shown_) std::fputs("\r\033[K", stderr);
  }

  void show(std::uint64_t done, std::uint64_t total) {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_ < std::chrono::milliseconds(500)) return;
    last_ = now;
    is_shown_ = true;
    std::fputs(format("\rran {} of {} workgroups", done, total).c_str(), stderr);
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  bool is_shown_ = false;
};

// `N`, or `X[,Y[,Z]]:N` for one of another workgroup than the first.
void choose_wave(const std::string& text, RunOptions& options) {
  const std::size_t colon = text.find(':') + 1;
  options.chosen_wave = std::uint32_t(size_in(std::string_view(text).substr(colon), "--watch", UINT32_MAX));
  if (colon == 0) return;
  const std::vector<std::string_view> parts = split(std::string_view(text).substr(0, colon - 1), ',');
  if (parts.empty() || parts.size() > 3) throw UsageError(format("--watch needs N or X,Y,Z:N, not '{}'", text));
  const auto index = [&](std::size_t i) {
    return i < parts.size() ? std::uint32_t(size_in(parts[i], "--watch", UINT32_MAX)) : 0;
  };
  options.chosen_workgroup = {index(0), index(1), index(2)};
}

RunOptions options_from(const Arguments& arguments) {
  CheckOptions input = examining_options(arguments, Limits().errors);
  RunOptions options{std::move(input.input), std::move(input.kernel)};
  options.grid = dimensions_in(arguments, "--grid", options.dimensions);
  options.workgroup = dimensions_in(arguments, "--workgroup", options.dimensions);
  options.lds = size_in(arguments.value("--lds", "0"), "--lds", UINT32_MAX);
  if (arguments.has("--stack")) options.stack = size_in(arguments.value("--stack"), "--stack", UINT32_MAX);
  options.unchecked = arguments.has("--unchecked");
  options.threads = unsigned(std::min<std::uint64_t>(arguments.number("-j").value_or(0), 1024));
  options.profile = arguments.has("--profile");
  options.trace = arguments.has("--trace");
  options.registers_at = arguments.value("--registers-at", "");
  if (arguments.has("--watch") && !options.trace && options.registers_at.empty())
    throw UsageError("--watch chooses the wave for --trace or --registers-at");
  choose_wave(arguments.value("--watch", "0"), options);
  return options;
}

RunReport run_showing_progress(const std::string& path, const Values& values, RunOptions options) {
  ProgressLine line;
  if (isatty(STDERR_FILENO) != 0)
    options.progress = [&](std::uint64_t done, std::uint64_t total) { line.show(done, total); };
  return wavesmith::run({path}, values.list, options);
}

int run(const Arguments& arguments) {
  const RunOptions options = options_from(arguments);
  Values values;
  for (const std::string& text : arguments.values("--arg")) values.add(text);
  if (std::ranges::count(values.paths, "-") + std::ranges::count(arguments.operands(), "-") > 1)
    throw UsageError("standard input can be read only once");
  core::FileLedger ledger = arguments.files(values.paths);
  if (arguments.has("--json") || options.profile || options.trace || !options.registers_at.empty())
    ledger.add_output("-");
  std::deque<Save> saves;
  for (const std::string& text : arguments.values("--save")) add_save(saves, text, values, ledger);

  const RunReport report = run_showing_progress(arguments.operands()[0], values, options);
  show_messages({.diagnostics = report.diagnostics});
  if (!report.ok && report.findings.empty()) return 1;
  if (arguments.has("--json")) {
    print_json([&](Json& document) { add_report(document, report); });
  } else {
    print(core::views_text(report));
    if (!options.registers_at.empty() && report.snapshots.empty())
      std::fputs(format("the wave never came to {}\n", core::printable(options.registers_at)).c_str(), stderr);
    std::fputs(core::report_text(report, wants_colour(stderr)).c_str(), stderr);
  }
  ledger.add_inputs(report.files);
  for (Save& save : saves) values.write(save.index, save.path, save.file);
  for (Save& save : saves) save.file.commit();
  return report.ok ? 0 : 1;
}

constexpr Option options[] = {
    {"--kernel", "NAME", "The kernel with this symbol or demangled name, if there are several"},
    {"--grid", "X,Y,Z", "Work-items in all, in one to three dimensions"},
    {"--workgroup", "X,Y,Z", "Work-items in each workgroup"},
    {"--arg", "VALUE", "The next explicit argument"},
    {"--save", "N=FILE", "Write the buffer of argument N, counted from 0: raw, or as NumPy's .npy"},
    {"--lds", "BYTES", "LDS to add to the kernel's own"},
    {"--stack", "BYTES", "The size of each work-item's dynamic stack"},
    {"--unchecked", "", "Do not look for missing waits, races and unset values"},
    {"--profile", "", "Show how often each line runs, and its LDS bank conflicts"},
    {"--trace", "", "Show each instruction of one wave, with the values that it writes"},
    {"--registers-at", "PLACE", "Show that wave's registers at LINE, FILE:LINE or 0xADDRESS"},
    {"--watch", "WAVE", "Choose that wave, as N or X,Y,Z:N with its workgroup. The default is the first"},
    {"--json", "", "Write the count of instructions and the findings as JSON"},
    {"-j", "N", "Use this many threads, and not one for each core"},
    include_option,
    defsym_option,
    altmacro_option,
    limit_option,
};

}  // namespace

constexpr Command run_command{
    .name = "run",
    .summary = "Run a kernel on the CPU, and find the faults that a GPU hides",
    .operands = "FILE",
    .options = options,
    .run = run,
    .takes_target = true,
    .description =
        "FILE is a source or a binary. The exit status is 1 if there is an error. A VALUE is one of:\n"
        "  file:PATH, zeros:BYTES, null    a buffer; the file is raw or .npy, and is not changed\n"
        "  local:BYTES                     a pointer to LDS\n"
        "  i32:-7, u8:255, f32:2.5         a number: i8 to i64, u8 to u64, f16 to f64\n"
        "  hex:0a000000                    bytes, in the order of memory",
};

}  // namespace wavesmith::cli
