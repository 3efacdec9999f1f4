// Gives the differential tester what only the tables know.
//
//   differ_seeds processors                 each one's name and generation
//   differ_seeds mnemonics                  every mnemonic of every processor
//   differ_seeds forms SEED MCPU [MATTR]    a random line of each form, with its bytes
//   differ_seeds aliases SEED MCPU          a random line of each form under each of its other mnemonics
#include <iostream>
#include <span>

#include "base/format.hpp"
#include "isa/mnemonics.hpp"
#include "support/samples.hpp"

namespace core = wavesmith::core;

namespace {

// A form draws from a sequence of its own, so that a new row in isa/ leaves the lines of the others as they were.
std::mt19937 random_for(unsigned seed, unsigned form) {
  const core::Pattern& pattern = core::pattern_of(form);
  for (const char each : core::view(core::form_table[form].spelling)) seed = seed * 31 + unsigned(each);
  return std::mt19937(seed * 31 + pattern.size * pattern.slot_count);
}

void print_forms(unsigned seed, const core::Target& target) {
  for (const unsigned form : core::leading_forms(target)) {
    std::mt19937 random = random_for(seed, form);
    const auto sample = core::sample_form(form, target, random);
    if (!sample) core::throw_error("no line of the form {} assembles", core::view(core::form_table[form].spelling));
    std::cout << sample->text << '\t';
    for (const std::uint8_t byte : sample->instruction.encoding()) std::cout << core::format("{:02x}", byte);
    std::cout << '\n';
  }
}

void print_aliases(unsigned seed, const core::Target& target) {
  for (unsigned index = 1; index < core::mnemonic_count; ++index) {
    for (const std::uint16_t* form = forms_of(instruction_set(target), index); *form != 0; ++form) {
      const unsigned own = core::find_mnemonic(view(core::form_table[*form].spelling)).index;
      if (own == index || !available(core::pattern_of(*form), target)) continue;
      std::mt19937 random = random_for(seed, *form);
      const auto sample = core::sample_form(*form, target, random);
      if (!sample) core::throw_error("no line of the form {} assembles", view(core::form_table[*form].spelling));
      const std::size_t stem = core::mnemonic_table[own].size;
      std::cout << view(core::mnemonic_table[index]) << sample->text.substr(stem) << '\n';
    }
  }
}

int run(const std::vector<std::string>& words) {
  if (words.size() == 1 && words[0] == "processors") {
    for (const core::Processor& processor : core::processor_table)
      std::cout << processor.name << '\t' << processor.generation << '\n';
  } else if (words.size() == 1 && words[0] == "mnemonics") {
    for (unsigned i = 1; i < core::mnemonic_count; ++i) std::cout << core::view(core::mnemonic_table[i]) << '\n';
  } else if (words.size() >= 3 && words[0] == "forms") {
    core::Target target = core::standing_in(core::parse_target_id(words[2]));
    if (words.size() > 3) core::apply_attributes(target, words[3]);
    print_forms(unsigned(std::stoul(words[1])), target);
  } else if (words.size() == 3 && words[0] == "aliases") {
    print_aliases(unsigned(std::stoul(words[1])), core::standing_in(core::parse_target_id(words[2])));
  } else {
    std::cerr << "usage: differ_seeds processors | mnemonics | forms SEED MCPU [MATTR] | aliases SEED MCPU\n";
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
