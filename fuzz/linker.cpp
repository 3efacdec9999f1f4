// Relocatable objects one after another, then a byte of options.
#include "fuzz.hpp"
#include "wavesmith/assemble.hpp"
#include "wavesmith/binary.hpp"

void wavesmith::fuzzing::fuzz(Input input) {
  const unsigned choices = take_choice(input);

  // Exact copies, so that a read past the end of one is noticed.
  std::vector<std::vector<char>> files;
  for (std::string_view rest = as_text(input); !rest.empty() && files.size() < 4;) {
    const std::string_view file = rest.substr(0, rest.find("\177ELF", 1));
    files.emplace_back(file.begin(), file.end());
    rest.remove_prefix(file.size());
  }
  std::vector<AssemblyInput> inputs;
  inputs.reserve(files.size());
  for (const auto& file : files) inputs.push_back({"input.o", std::string_view(file.data(), file.size())});

  const LinkerOptions linker = {.build_id = (choices & 1) != 0 ? "fast" : "none",
                                .no_undefined = (choices & 2) != 0,
                                .strip_debug = (choices & 4) != 0,
                                .strip_all = (choices & 8) != 0};
  attempt([&] {
    const Assembly result = assemble(inputs, {.file_access = false, .linker = linker, .limits = limits});
    for (const Diagnostic& diagnostic : result.diagnostics) require_harmless(render(diagnostic));
    require(result.ok != result.bytes.empty(), "a link gives bytes exactly when it succeeds");
    if (result.ok) (void)Binary::view(result.bytes).object(0).kernels(true);
  });
}
