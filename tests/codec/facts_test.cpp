// The facts of every form, held against LLVM's instruction descriptors.
#include <fnmatch.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

#include "codec/facts.hpp"
#include "llvm_descriptors.hpp"
#include "support/samples.hpp"

namespace wavesmith::testing {
namespace {

// In LLVM's terms, to which an operand that can only be vcc is implicit.
// A descriptor belongs to a form, so no operand or modifier adds an implicit register here.
Facts our_facts(const core::Instruction& sample, const core::Target& target) {
  core::Instruction code{.form = sample.form, .second = sample.second, .size = core::pattern_of(sample.form).size};
  add_form_bits(code, core::form_table[code.form], core::pattern_of(code.form));
  Facts facts;
  unsigned results = 0;
  for (const unsigned form : {code.form, code.second}) {
    for (unsigned i = 0; form != 0 && i < core::pattern_of(form).operand_count; ++i) {
      const core::Slot& slot = slot_of(core::pattern_of(form), i);
      if (slot.kind == core::SlotKind::value && slot.pieces[0].length != 0 && writes_operand(sample, slot)) ++results;
    }
  }
  facts.insert(std::to_string(results) + " results");
  for (const core::Access& access : accesses_of(code, target)) {
    if (access.slot != nullptr && access.slot->pieces[0].length != 0) continue;
    std::string name = register_name(access, target);
    if (name.ends_with("_lo")) name.resize(name.size() - 3);
    if (access.read) facts.insert("reads " + name);
    if (access.written) facts.insert("writes " + name);
  }
  using enum core::Trait;
  for (const core::Trait trait : {load, store, branch, call, compare}) {
    if (has_trait(code, trait)) facts.emplace(view(core::trait_names[unsigned(trait)]));
  }
  return facts;
}

// A line of settled.txt.
struct Settled {
  std::string difference;
  std::vector<std::string> patterns;  // of PROCESSOR:FORM
  std::set<std::string> used;
};

std::vector<Settled> read_settled() {
  std::vector<Settled> all;
  std::ifstream file("tests/codec/settled.txt");
  for (std::string line; std::getline(file, line);) {
    if (line.empty() || line[0] == '#') continue;
    if (line[0] != ' ') {
      all.push_back({line});
      continue;
    }
    std::istringstream words(line);
    for (std::string word; words >> word;) all.back().patterns.push_back(word);
  }
  return all;
}

bool is_settled(std::vector<Settled>& all, const std::string& difference, const std::string& processor,
                const std::string& form) {
  bool found = false;
  for (Settled& settled : all) {
    if (settled.difference != difference) continue;
    for (const std::string& pattern : settled.patterns) {
      const std::size_t colon = pattern.find(':');
      if (fnmatch(pattern.c_str() + (colon + 1), form.c_str(), FNM_EXTMATCH) != 0) continue;
      if (colon != std::string::npos && fnmatch(pattern.substr(0, colon).c_str(), processor.c_str(), FNM_EXTMATCH) != 0)
        continue;
      settled.used.insert(pattern);
      found = true;
    }
  }
  return found;
}

std::vector<std::string> differences(const Facts& ours, const Facts& theirs) {
  std::vector<std::string> found;
  for (const std::string& fact : ours) {
    if (!theirs.contains(fact)) found.push_back("only we say: " + fact);
  }
  for (const std::string& fact : theirs) {
    if (!ours.contains(fact) && !fact.ends_with("results")) found.push_back("only LLVM says: " + fact);
  }
  return found;
}

std::string attributes_of(const core::Target& target) {
  const std::string wave = target.wave32 ? "+wavefrontsize32" : "+wavefrontsize64";
  return wave + (target.true16 ? ",+real-true16" : ",-real-true16");
}

TEST(Facts, AgreeWithLlvmOrAreSettled) {
  std::vector<Settled> settled = read_settled();
  std::map<std::string, std::map<std::string, std::set<std::string>>> open;  // processors, by difference and form
  std::size_t compared = 0;
  std::mt19937 random(1);
  for (const core::Target& target : core::distinct_targets()) {
    const std::string processor(processor_name(target));
    if (!llvm_knows_processor(processor)) continue;
    std::vector<core::Instruction> samples;
    std::vector<std::string> lines;
    for (const unsigned form : leading_forms(target)) {
      if (std::optional<core::Sample> sample = sample_form(form, target, random)) {
        samples.push_back(sample->instruction);
        lines.push_back(std::move(sample->text));
      }
    }
    // Which operands LLVM takes is the differential tester's concern, so a line that it refuses is drawn again.
    std::vector<std::optional<Facts>> theirs = llvm_facts(lines, processor, attributes_of(target));
    for (std::size_t i = 0; i < lines.size(); ++i) {
      std::string form = lines[i].substr(0, lines[i].find(' '));
      if (!theirs[i] && !llvm_knows_mnemonic(form)) continue;
      if (has_trait(samples[i], core::Trait::sdwa) && !form.ends_with("_sdwa")) form += "_sdwa";
      for (int attempt = 0; attempt < 20 && !theirs[i]; ++attempt) {
        const core::Sample again = sample_form(samples[i].form, target, random).value();
        samples[i] = again.instruction;
        theirs[i] = llvm_facts({again.text}, processor, attributes_of(target))[0];
      }
      if (!theirs[i]) {
        if (!is_settled(settled, "LLVM refuses", processor, form)) open["LLVM refuses"][form].insert(processor);
        continue;
      }
      ++compared;
      const Facts ours = our_facts(samples[i], target);
      // A barrier's number in m0 is an operand here, and an implicit register of a second opcode in LLVM.
      if (lines[i].ends_with(" m0") && !ours.contains("reads m0")) theirs[i]->erase("reads m0");
      for (const std::string& difference : differences(ours, *theirs[i])) {
        if (!is_settled(settled, difference, processor, form)) open[difference][form].insert(processor);
      }
    }
  }
  std::printf("Compared %zu forms.\n", compared);
  EXPECT_GT(compared, 50'000U);
  for (const auto& [difference, forms] : open) {
    std::string list;
    for (const auto& [form, processors] : forms)
      list += "  " + form + " on " + ::testing::PrintToString(processors) + "\n";
    ADD_FAILURE() << difference << "\n" << list;
  }
  for (const Settled& each : settled) {
    for (const std::string& pattern : each.patterns)
      EXPECT_TRUE(each.used.contains(pattern)) << "no longer needed: " << each.difference << " " << pattern;
  }
}

}  // namespace
}  // namespace wavesmith::testing
