// Turns the description in isa/ into tables. docs/isa-format.md is the language's manual.
#include <iostream>

#include "dependencies.hpp"
#include "instructions.hpp"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: isagen DESCRIPTION_FOLDER OUTPUT_FOLDER\n";
    return 2;
  }
  try {
    const std::filesystem::path output = argv[2];
    auto description = isagen::read_description(argv[1]);
    const auto dependencies = isagen::generate_dependencies(description);
    const auto instructions = isagen::generate_instructions(description);
    isagen::write_if_changed(output / "features.hpp", isagen::features_header(description.processors));
    isagen::write_if_changed(output / "processors.inc", isagen::processor_table(description.processors));
    isagen::write_if_changed(output / "dialects.hpp", isagen::dialects_header(description.dialects));
    isagen::write_if_changed(output / "dialects.inc",
                             isagen::quirk_table(description.dialects, description.processors));
    isagen::write_if_changed(output / "vocabulary.hpp", instructions.vocabulary);
    isagen::write_if_changed(output / "tables.inc", instructions.tables);
    isagen::write_if_changed(output / "counters.hpp", dependencies.counters);
    isagen::write_if_changed(output / "dependencies.inc", dependencies.tables);
    for (const auto& [name, text] : instructions.operations) isagen::write_if_changed(output / name, text);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
