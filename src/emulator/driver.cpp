#include "emulator/driver.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "analysis/findings.hpp"
#include "base/format.hpp"
#include "emulator/launch.hpp"
#include "emulator/numbers.hpp"
#include "program/source_map.hpp"

namespace wavesmith::core::emulator {
namespace {

// The explicit arguments of the kernel that is to run. If there is no one such kernel, the launch says so.
std::optional<std::vector<ArgumentMetadata>> parameters_of(const LoadedProgram& loaded) {
  std::optional<std::vector<ArgumentMetadata>> found;
  for (const Function& function : loaded.program.functions) {
    if (function.origin != Function::Origin::kernel || !loaded.is_chosen(function.name)) continue;
    if (found) return std::nullopt;
    found = function.metadata != nullptr ? function.metadata->arguments : std::vector<ArgumentMetadata>();
    std::erase_if(*found, [](const ArgumentMetadata& each) { return each.value_kind.starts_with("hidden_"); });
  }
  return found;
}

// A first rounding towards an odd f32 cannot change the second.
std::uint32_t half_bits(double number) {
  const auto single = float(number);
  const auto bits = std::bit_cast<std::uint32_t>(single);
  if (single == number || bits % 2 != 0 || std::isnan(number)) return encode(f16_format, single);
  return encode(f16_format, std::bit_cast<float>(std::abs(single) > std::abs(number) ? bits - 1 : bits + 1));
}

// A number without a type of its own takes its parameter's. Metadata need not name that, and then only its size counts.
Argument fitted(const RunArgument& given, const ArgumentMetadata& parameter, std::size_t index) {
  if (given.bytes.size() != sizeof(std::uint64_t)) throw_error("argument {} must hold 8 bytes", index);
  const std::string& type = parameter.type_name;
  const bool is_pointer = parameter.value_kind == "global_buffer";
  const bool is_float = type == "half" || type == "float" || type == "double";
  const auto integer = load<std::int64_t>(given.bytes.data());
  const bool is_integer = given.kind == RunArgument::Kind::integer;
  const double real = is_integer ? double(integer) : load<double>(given.bytes.data());
  std::optional<std::uint64_t> bits;
  if (is_float || (!is_integer && type.empty() && !is_pointer)) {
    bits = float_bits(real, parameter.size);
  } else if (is_integer && parameter.size != 0 && parameter.size <= sizeof integer) {
    if (parameter.size == sizeof integer || fits_either(integer, unsigned(8 * parameter.size)))
      bits = std::uint64_t(integer);
  }
  if (!bits) {
    throw_error("argument {} is {}, which does not fit {} of {} bytes", index,
                is_integer ? format("{}", integer) : format("{:#}", real),
                is_pointer     ? "a pointer"
                : type.empty() ? "a value"
                               : format("the type '{}'", type),
                parameter.size);
  }
  if (is_pointer) return {.kind = Argument::Kind::pointer, .value = *bits};
  const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof *bits>>(*bits);
  return {.bytes = {bytes.begin(), bytes.begin() + std::ptrdiff_t(parameter.size)}};
}

std::uint64_t add_buffer(Launch& launch, std::span<std::byte> memory, std::string name) {
  const std::uint64_t address = buffer_address(launch.buffers.size());
  if (memory.size() > largest_buffer)
    throw_error("{} has {} bytes, and the limit is {}", name, memory.size(), largest_buffer);
  if (address >= buffer_address_end) throw_error("a launch can have at most {} buffers", launch.buffers.size());
  launch.buffers.push_back({std::move(name), {reinterpret_cast<std::uint8_t*>(memory.data()), memory.size()}, address});
  return address;
}

// A kernel may compare pointers, so the same memory has the same address.
std::uint64_t address_of(Launch& launch, std::span<std::byte> memory, std::size_t index) {
  if (memory.data() == nullptr) return 0;
  for (const Buffer& each : launch.buffers) {
    if (static_cast<void*>(each.bytes.data()) == memory.data() && each.bytes.size() == memory.size())
      return each.address;
  }
  return add_buffer(launch, memory, format("argument {}", index));
}

void add_arguments(Launch& launch, const LoadedProgram& loaded, std::span<const RunArgument> arguments) {
  const std::optional<std::vector<ArgumentMetadata>> parameters = parameters_of(loaded);
  for (const RunArgument& given : arguments) {
    const std::size_t index = launch.arguments.size();
    const bool is_untyped = given.kind == RunArgument::Kind::integer || given.kind == RunArgument::Kind::real;
    Argument& argument = launch.arguments.emplace_back();
    if (given.kind == RunArgument::Kind::buffer) {
      argument = {.kind = Argument::Kind::pointer, .value = address_of(launch, given.memory, index)};
    } else if (given.kind == RunArgument::Kind::local) {
      argument = {.kind = Argument::Kind::local, .value = given.size};
    } else if (is_untyped && parameters && index < parameters->size()) {
      argument = fitted(given, (*parameters)[index], index);
    } else if (is_untyped && parameters && parameters->empty()) {
      throw_error("the kernel's metadata does not describe argument {}, so it needs a number with a size", index);
    } else {
      for (const std::byte byte : given.bytes) argument.bytes.push_back(std::uint8_t(byte));
    }
  }
}

RunFinding located(const LoadedProgram& loaded, const RunProblem& met, const LineTable& lines) {
  const auto [x, y, z] = met.workgroup;
  RunFinding finding{
      finding_of(loaded, met.problem, lines, met.problem.severity), {x, y, z}, met.wave, met.lane, met.count};
  const Location& at = finding.diagnostic.location;
  finding.diagnostic.notes.push_back({{at.file, at.line, at.column},
                                      format("in workgroup ({}, {}, {}), wave {}{}{}", x, y, z, met.wave,
                                             met.lane ? format(", lane {}", *met.lane) : "",
                                             met.count > 1 ? format("; {} times in all", met.count) : "")});
  return finding;
}

// Every dword of code that belongs to `LINE`, `FILE:LINE` or `0xADDRESS`. A macro's call stands for all that it makes.
std::vector<Site> sites_at(const LoadedProgram& loaded, const LineTable& lines, std::string_view wanted) {
  const std::size_t colon = wanted.rfind(':') + 1;
  const bool is_address = wanted.starts_with("0x");
  const std::string_view file = wanted.substr(0, colon == 0 ? 0 : colon - 1),
                         digits = wanted.substr(is_address ? 2 : colon);
  std::uint64_t number = 0;
  const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), number, is_address ? 16 : 10);
  if (problem != std::errc() || end != digits.end())
    throw_error("'{}' is neither LINE, FILE:LINE nor 0xADDRESS", wanted);
  const auto matches = [&](Site site) {
    const CodePlace place = place_of(loaded, site, lines);
    if (is_address) return place.address == number;
    if (loaded.source == nullptr)
      return number != 0 && place.source_line == number && place.source_file.ends_with(file);
    if (file.empty() || loaded.name.ends_with(file))
      return loaded.source->main_line(site) == number || (place.file == loaded.name && place.line == number);
    return place.line == number && place.file.ends_with(file);
  };
  std::vector<Site> sites;
  for (std::size_t section = 0; section < loaded.program.sections.size(); ++section) {
    for (Site site{SectionIndex(section)}; site.offset < loaded.program.sections[section].bytes.size();
         site.offset += 4) {
      if (matches(site)) sites.push_back(site);
    }
  }
  if (sites.empty()) throw_error("there is no instruction at {}{}", is_address || colon != 0 ? "" : "line ", wanted);
  return sites;
}

void add_views(const LoadedProgram& loaded, Outcome& outcome, const LineTable& lines, RunReport& report) {
  std::map<std::uint64_t, CodePlace> places;
  for (const auto& [address, spelled] : outcome.viewed) places[address] = place_of(loaded, spelled.site, lines);
  const auto add = [&](std::vector<Glimpse>& glimpses, std::vector<WaveState>& states) {
    for (Glimpse& each : glimpses)
      states.push_back({places[each.address], outcome.viewed[each.address].text, each.exec, std::move(each.registers)});
  };
  add(outcome.views.trace, report.trace);
  add(outcome.views.snapshots, report.snapshots);
  report.truncated = outcome.views.is_cut;
  for (const auto& [address, counts] : outcome.views.profile)
    report.profile.push_back({places[address], outcome.viewed[address].text, counts.executions, counts.bank_conflicts});
}

}  // namespace

std::optional<std::uint64_t> float_bits(double number, std::uint64_t size) {
  if (size == sizeof(double)) return std::bit_cast<std::uint64_t>(number);
  // From halfway between the largest number and the next power of two, it would round to infinity.
  const double too_large = size == sizeof(float) ? 0x1.ffffffp127 : 0x1.ffep15;
  if ((size != sizeof(float) && size != 2) || (std::isfinite(number) && std::abs(number) >= too_large))
    return std::nullopt;
  return size == sizeof(float) ? std::bit_cast<std::uint32_t>(float(number)) : half_bits(number);
}

void run_program(const LoadedProgram& loaded, std::span<const RunArgument> arguments, const RunOptions& options,
                 RunReport& report) {
  Launch launch{.grid = {options.grid.x, options.grid.y, options.grid.z},
                .workgroup = {options.workgroup.x, options.workgroup.y, options.workgroup.z},
                .dimensions = options.dimensions,
                .lds = options.lds,
                .stack = options.stack,
                .limits = options.input.limits,
                .threads = options.threads,
                .unchecked = options.unchecked,
                .progress = options.progress};
  for (const std::span<std::byte> memory : options.buffers)
    add_buffer(launch, memory, format("buffers[{}]", launch.buffers.size()));
  add_arguments(launch, loaded, arguments);

  const auto [x, y, z] = options.chosen_workgroup;
  launch.inspection = {{x, y, z}, options.chosen_wave, options.trace, options.profile};
  const bool needs_lines = launch.inspection.is_wanted() || !options.registers_at.empty();
  LineTable lines = needs_lines ? lines_for_findings(loaded, options.input.limits) : LineTable();
  if (!options.registers_at.empty()) launch.inspection.sites = sites_at(loaded, lines, options.registers_at);

  Outcome outcome = run_kernel(loaded, launch);
  report.instructions = outcome.instructions;
  if (!needs_lines && !outcome.problems.empty()) lines = lines_for_findings(loaded, options.input.limits);
  add_views(loaded, outcome, lines, report);
  for (const RunProblem& met : outcome.problems) report.findings.push_back(located(loaded, met, lines));
}

}  // namespace wavesmith::core::emulator
