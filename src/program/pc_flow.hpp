// Finds every number in a function that depends on where code lies, by data flow from the program counter.
//
//   0x100  s_getpc_b64 s[0:1]        s0 = pc, which is 0x104
//   0x104  s_mov_b32 s2, 0x40        s2 = A, the literal at 0x108
//   0x10c  s_cbranch_scc1 0x118
//   0x110  s_mov_b32 s2, 0x80        s2 = B, the literal at 0x114
//   0x118  s_add_u32 s0, s0, s2      s0 = pc + A or pc + B
//   0x11c  s_addc_u32 s1, s1, 0
//   0x120  s_setpc_b64 s[0:1]        so pc + A must reach what is at 0x144, and pc + B what is at 0x184
//
// pc_flow.cpp runs forward along every path, and keeps for each register the set of sums that it may hold. A jump to a
// known address is one more path, so the graph grows with what is known. Sets only grow, and a sum that passes its own
// instruction again is cut short, so this ends. Only an address's low word is tracked, since it alone decides the
// place.
//
// Each use of an address is an equation, which pc_distances.cpp solves for one of its literals: A is 0x144 - pc. An
// equation with no literal left is a distance that must not change. A function in which an unknown number is added to
// an address of code is `lost`, and then nothing in it may move.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "program/address_map.hpp"

namespace wavesmith::core {

/// An address that others are counted from. One that is the program counter stays with the instruction that read it,
/// and any other with what lies there.
struct Origin {
  std::uint64_t address = 0;
  bool is_pc = false;

  auto operator<=>(const Origin&) const = default;
};

/// A field that holds `target - origin + addend`, or a part of that.
struct Distance {
  enum class Part : std::uint8_t { low, high, whole, inline_high };

  std::uint64_t field = 0;  // an address
  Part part = Part::low;
  Origin origin;
  std::uint64_t target = 0;
  bool negated = false;  // it holds `origin - target + addend`
  std::int64_t addend = 0;
};

/// Bounds that `target - origin` must keep, since no field can follow it.
struct FixedDistance {
  std::uint64_t site = 0;  // the address of the instruction that relies on it
  Origin origin;
  std::uint64_t target = 0;
  std::int64_t least = 0, most = 0;
  std::string_view why;  // said of that instruction
};

/// Distances in memory, one of which is added to `origin` to make a jump's address.
struct JumpTable {
  std::uint64_t site = 0;
  std::uint64_t address = 0;
  Origin origin;
  unsigned width = 4;
  bool indexed = false;      // or else it has just one entry
  bool is_unsigned = false;  // the entries have no sign

  auto operator<=>(const JumpTable&) const = default;
};

/// A load from a section of code.
struct CodeRead {
  std::uint64_t site = 0;
  std::uint64_t address = 0;
  bool indexed = false;  // it may be anywhere after that
};

/// An address that is at an unknown distance from a known one.
struct LostAddress {
  std::uint64_t site = 0;
  std::uint64_t near = 0;
  std::string_view why;
};

struct PcFacts {
  std::vector<Distance> distances;
  std::vector<FixedDistance> fixed;
  std::vector<JumpTable> tables;
  std::vector<CodeRead> reads;
  std::vector<LostAddress> lost;
  std::vector<bool> reached;  // for each word of the function, if it was followed from its entry
};

struct FunctionCode {
  const MappedSection& section;
  std::uint64_t begin = 0, end = 0;  // offsets
  Target target;
  std::span<const std::uint64_t> readers;  // the offsets of the instructions that read the program counter
};

enum class Effort : std::uint8_t {
  first_sums,  // only as far as the first sum after each reader, which is enough for a listing
  as_needed,   // from each reader, and from the entry too if that leaves a question
  from_entry,
};

PcFacts follow_program_counter(const AddressMap& map, const FunctionCode& code, Effort effort);

/// Where an entry of a table leads, if that is into this function or to the start of another.
std::optional<std::uint64_t> case_address(const AddressMap& map, const FunctionCode& code, const JumpTable& table,
                                          std::uint64_t entry_address);

}  // namespace wavesmith::core
