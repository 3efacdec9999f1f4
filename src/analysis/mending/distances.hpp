// The numbers in a source that count bytes of code, and that an insertion would make wrong.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/check.hpp"
#include "analysis/mending/inserter.hpp"

namespace wavesmith::core {

/// What one run of the assembler made of them. It outlives the run.
class Distances {
 public:
  void add(const Inserter& source, const Cfg& cfg);
  /// After the last function.
  void finish(const Inserter& source, const Program& program);
  /// An error for each that has another meaning than in the run without insertions.
  [[nodiscard]] std::vector<Problem> broken_since(const Distances& original) const;

 private:
  enum class Kind : std::uint8_t { branch, sum, addend, offset, preloaded_entry };
  // The instruction, by the number of the last one in the source and the bytes since.
  using Key = std::tuple<std::uint32_t, std::int64_t, Kind>;

  struct Reference {
    Site site;
    SectionId section;
    std::uint32_t value;  // an address that must follow what lies there, or a number that must stay
  };
  struct Anchor {
    SectionId section;
    std::uint64_t offset;
    std::uint32_t number;  // of an instruction
    std::string label;     // or else
  };

  void note(const Inserter& source, Site site, Kind kind, std::uint32_t value);
  void follow_sums(const Inserter& source, const Cfg& cfg);
  const Fixup* fixup_in(Assembler& as, SectionId section, const Step& step);
  [[nodiscard]] bool has_followed(const Distances& original, const Reference& old, std::uint32_t address) const;

  std::map<Key, Reference> references_;
  std::vector<Anchor> anchors_;  // in order
  std::vector<std::uint64_t> starts_;
  std::map<std::string, std::uint64_t> labels_;
  std::map<std::pair<SectionId, std::uint64_t>, const Fixup*> literals_;  // made when first needed
};

}  // namespace wavesmith::core
