// A source, then a byte of options and one for the processor.
#include "api/cpp/assemble.hpp"
#include "fuzz.hpp"
#include "wavesmith/binary.hpp"

void wavesmith::fuzzing::fuzz(Input input) {
  const Target processor = take_processor(input);
  const unsigned choices = take_choice(input);
  const std::string_view source = as_text(input);

  AssembleOptions options = {.output = Output(choices & 3), .file_access = false, .limits = limits};
  const LlvmOptions llvm = {.exact = (choices & 4) != 0, .show_encoding = true};
  options.debug_info.generate = (choices & 8) != 0;
  options.check = (choices & 16) != 0 && options.output != Output::text;
  if (llvm.exact || source.find(".amdgcn_target") == std::string_view::npos)
    options.target.mcpu = processor.processor();
  if ((choices & 96) == 32) options.target.triple = "amdgcn-amd-amdpal";
  if ((choices & 96) == 64) options.target.triple = "amdgcn-mesa-mesa3d";
  options.old_altmacro = (choices & 128) != 0;
  options.read_include = [&](std::string_view name) -> std::optional<std::string> {
    if (name == "self") return std::string(source);
    if (name == "half") return std::string(source.substr(source.size() / 2));
    return std::nullopt;
  };

  attempt([&] {
    const Assembly result = assemble(source, options, llvm);
    const bool has_error = std::ranges::count(result.diagnostics, Severity::error, &Diagnostic::severity) != 0;
    require(result.ok != has_error, "assembly fails exactly when it reports an error");
    for (const Diagnostic& diagnostic : result.diagnostics) require_harmless(render(diagnostic));
    require_harmless(result.printed);
    if (options.output != Output::text) require(result.ok || result.bytes.empty(), "a failure gives no bytes");
    if (result.ok && options.output == Output::code_object) (void)Binary::view(result.bytes).object(0).kernels(true);
  });
}
