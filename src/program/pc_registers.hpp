// What each instruction does to the registers that pc_flow.cpp tracks.
#pragma once

#include "codec/facts.hpp"
#include "program/pc_trace.hpp"

namespace wavesmith::core {

struct HeldTerm {
  std::uint16_t code = 0;
  TermId term = 0;

  auto operator<=>(const HeldTerm&) const = default;
};

/// In order. A register stands once for each term that it may hold, and not at all if nothing is known of it.
using RegisterTerms = std::vector<HeldTerm>;
using Terms = std::vector<TermId>;

class PcRegisters {
 public:
  PcRegisters(const AddressMap& map, const FunctionCode& code, Effort effort, PcFacts& facts)
      : map_(map), code_(code), effort_(effort), facts_(facts) {}

  /// For any instruction but an indirect jump or call. Returns how much work it was.
  std::size_t execute(const Instruction& instruction, std::uint64_t at, RegisterTerms& state);
  /// Where an indirect jump or call may go.
  Terms destinations(const Instruction& instruction, std::uint64_t at, const RegisterTerms& state);
  /// Returns whether `into` has grown.
  bool merge(RegisterTerms& into, const RegisterTerms& more, std::uint64_t at);
  static void assign(RegisterTerms& state, unsigned code, unsigned dwords, const Terms& terms);

  /// Whether it is an address in code, or near one, other than the start of a function.
  [[nodiscard]] bool is_inside_code(TermId id) const;
  void use(TermId address, std::int64_t offset, std::uint64_t at);
  void lose(TermId near, std::uint64_t at, std::string_view why);

  PcTrace trace;
  bool needs_entry = false;  // what came before the readers may matter

 private:
  TermId intern(const Term& term);
  [[nodiscard]] bool passes(TermId id, std::uint64_t site) const;
  TermId constant_operand(const Instruction& instruction, std::uint64_t at, unsigned code, unsigned dwords);
  Terms operand(const Instruction& instruction, std::uint64_t at, SlotName name, const RegisterTerms& state,
                unsigned dword = 0);
  TermId add(TermId left, TermId right, bool subtract, std::uint64_t at);
  Terms add_all(const Terms& left, const Terms& right, bool subtract, std::uint64_t at);

  using Results = std::vector<std::pair<unsigned, Terms>>;
  void copy(const Instruction& instruction, std::uint64_t at, const RegisterTerms& state, Results& results);
  void sum(const Instruction& instruction, std::uint64_t at, const RegisterTerms& state, Results& results);
  void note_high_half(const Instruction& instruction, std::uint64_t at, const RegisterTerms& state, std::uint64_t site,
                      unsigned dword);
  Terms magnitudes(const Terms& terms, std::uint64_t at);
  void load(const Instruction& instruction, std::uint64_t at, TermId address, const RegisterTerms& state,
            Results& results);
  void observe(const Instruction& instruction, std::uint64_t at, const Accesses& accesses, const RegisterTerms& state,
               Results& results);

  const AddressMap& map_;
  const FunctionCode& code_;
  Effort effort_;
  PcFacts& facts_;
  std::map<Term, TermId> known_;
  std::set<std::pair<std::uint64_t, TermId>> read_, lost_;
  std::size_t work_ = 0;
};

}  // namespace wavesmith::core
