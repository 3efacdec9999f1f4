// Turns the description in isa/ into tables. docs/isa-format.md is the language's manual.
#include <iostream>

#include "processors.hpp"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: isagen DESCRIPTION_FOLDER OUTPUT_FOLDER\n";
    return 2;
  }
  try {
    const std::filesystem::path output = argv[2];
    const auto statements = isagen::read_statements(argv[1]);
    const auto processors = isagen::read_processors(statements);
    isagen::write_if_changed(output / "features.hpp", isagen::features_header(processors));
    isagen::write_if_changed(output / "processors.inc", isagen::processor_table(processors));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
