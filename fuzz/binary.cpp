// A code object or any container, then a byte that chooses what is done with it.
#include "wavesmith/binary.hpp"

#include "api/cpp/disassemble.hpp"
#include "fuzz.hpp"
#include "wavesmith/check.hpp"
#include "wavesmith/pack.hpp"

namespace wavesmith::fuzzing {
namespace {

void describe(const CodeObject& object) {
  attempt([&] { require_harmless(object.metadata()); });
  attempt([&] { (void)functions(object); });
  for (const Kernel& kernel : object.kernels(true)) {
    (void)demangle(kernel.name);
    attempt([&] { (void)object.descriptor(kernel.name); });
    attempt([&] { (void)object.code(kernel.name); });
  }
}

void assemble_its_source(const CodeObject& object) {
  std::string source;
  disassemble(object, {.source = true}, {.write = [&](std::string_view text) { source += text; }});
  require_harmless(source);
  const auto read_include = [](std::string_view) -> std::optional<std::string> {
    require(false, "a name cannot make a source read a file");
    return std::nullopt;
  };
  const Assembly result = assemble(source, {.read_include = read_include, .file_access = false, .limits = limits});
  require(result.printed.empty(), "a name cannot make a source print");
}

void examine(const CodeObject& object) {
  const CheckOptions options = {.input = {.limits = limits}};
  for (const Finding& finding : check(object, options).findings) require_harmless(render(finding.diagnostic));
  const Analysis analysis = analyze(object, options);
  require_harmless(pressure_svg(analysis.kernels));
  require_harmless(flow_dot(analysis.kernels));
}

void dump(const Binary& binary, const TextOutput& output, bool everything) {
  const ObjdumpOptions options = {.file_headers = true,
                                  .section_headers = true,
                                  .syms = true,
                                  .dynamic_syms = true,
                                  .reloc = true,
                                  .dynamic_reloc = everything,
                                  .full_contents = everything,
                                  .disassemble = true,
                                  .disassemble_all = everything,
                                  .line_numbers = true,
                                  .symbolize_operands = !everything,
                                  .demangle = everything,
                                  .offloading = [](const std::string&, Input) {}};
  objdump(binary, options, output);
}

// With a longer tail, an object is still itself, and outgrows its place.
void put_back(const Binary& binary, std::size_t index) {
  constexpr std::size_t most_bytes = 1 << 24;
  std::vector<std::uint8_t> longer = binary.extract(index);
  longer.resize(longer.size() + 5000);
  std::vector<std::uint8_t> result;
  pack({Binary::view(longer, "longer", limits).object(0)}, {.into = binary}, [&](Input piece) {
    if (result.size() > most_bytes) throw Error("enough");
    result.insert(result.end(), piece.begin(), piece.end());
  });
  (void)Binary::view(result, "result", limits).extract(index);
}

}  // namespace

void fuzz(Input input) {
  const unsigned job = take_choice(input) % 8;
  // An exact copy, so that a read past the end is noticed.
  const std::vector<std::uint8_t> file(input.begin(), input.end());
  const TextOutput output = {.write = require_harmless, .message = [](Severity, std::string_view) {}};

  attempt([&] {
    const Binary binary = Binary::view(file, "input", limits);
    require(binary.files().empty(), "bytes in memory lead to no file");
    if (job == 0) disassemble(binary, {}, output);
    if (job == 1 || job == 2) dump(binary, output, job == 2);
    if (job == 3) require(!diff(binary, binary, {}, {.write = require_harmless}), "a file does not differ from itself");
    for (const std::size_t index : binary.find()) {
      if (job == 4) attempt([&] { describe(binary.object(index)); });
      if (job == 4) attempt([&] { (void)binary.extract(index); });
      if (job == 5) attempt([&] { assemble_its_source(binary.object(index)); });
      if (job == 6) attempt([&] { examine(binary.object(index)); });
      if (job == 7 && index < 4) attempt([&] { put_back(binary, index); });
    }
  });
}

}  // namespace wavesmith::fuzzing
