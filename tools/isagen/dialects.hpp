// The table of quirks: the statements `versions`, `layers`, `quirks` and `form_quirks`.
#pragma once

#include <bit>
#include <cstdint>

#include "processors.hpp"

namespace isagen {

/// One bit for each dialect. A dialect's number is its version's index, above one bit for each layer.
using DialectSet = std::uint64_t;
inline constexpr DialectSet all_dialects = ~DialectSet{0};

struct Quirk {
  std::string name;
  const Line* line = nullptr;
  bool in_code = false;           // C++ sees it as Quirk::NAME
  std::vector<DialectSet> holds;  // by processor
};

struct Dialects {
  Words versions;
  Words layers;
  std::vector<Quirk> quirks;
};

Dialects read_dialects(const std::vector<Statement>& statements, const Processors& processors);

const Quirk* find_quirk(const Dialects& dialects, std::string_view name);

/// A group of dialects for which conditions are being judged. A quirk that tells them apart narrows it.
struct DialectGroup {
  DialectSet members;

  /// The first member's answer. Those that would give the other one leave.
  bool ask(DialectSet holds) {
    const bool answer = (holds >> std::countr_zero(members) & 1) != 0;
    members &= answer ? holds : ~holds;
    return answer;
  }
};

/// Calls `work` once for each group of these dialects that its questions tell apart.
template <typename Work>
void for_each_group(DialectSet dialects, Work work) {
  while (dialects != 0) {
    DialectGroup group{dialects};
    work(group);
    dialects &= ~group.members;
  }
}

std::string dialects_header(const Dialects& dialects);
std::string quirk_table(const Dialects& dialects, const Processors& processors);

}  // namespace isagen
