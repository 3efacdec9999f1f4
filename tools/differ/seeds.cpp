// Gives the differential tester what only the tables know.
//
//   differ_seeds processors                 each one's name and generation
//   differ_seeds mnemonics                  every mnemonic of every processor
//   differ_seeds forms SEED MCPU [MATTR]    a random line of each form, with its bytes
#include <iostream>
#include <span>

#include "base/format.hpp"
#include "engine/samples.hpp"
#include "isa/tables.hpp"

namespace core = wavesmith::core;

namespace {

void print_forms(unsigned seed, const core::Target& target) {
  std::mt19937 random(seed);
  for (const unsigned form : core::leading_forms(target)) {
    const auto sample = core::sample_form(form, target, random);
    if (!sample) core::throw_error("no line of the form {} assembles", core::view(core::form_table[form].spelling));
    std::cout << sample->text << '\t';
    for (const std::uint8_t byte : sample->instruction.encoding()) std::cout << core::format("{:02x}", byte);
    std::cout << '\n';
  }
}

int run(const std::vector<std::string>& words) {
  if (words.size() == 1 && words[0] == "processors") {
    for (const core::Processor& processor : core::processor_table)
      std::cout << processor.name << '\t' << processor.generation << '\n';
  } else if (words.size() == 1 && words[0] == "mnemonics") {
    for (unsigned i = 1; i < core::mnemonic_count; ++i) std::cout << core::view(core::mnemonic_table[i]) << '\n';
  } else if (words.size() >= 3 && words[0] == "forms") {
    core::Target target = core::parse_target_id(words[2]);
    if (words.size() > 3) core::apply_attributes(target, words[3]);
    print_forms(unsigned(std::stoul(words[1])), target);
  } else {
    std::cerr << "usage: differ_seeds processors | mnemonics | forms SEED MCPU [MATTR]\n";
    return 2;
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
