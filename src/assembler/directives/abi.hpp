// The directives that describe kernels to a runtime, and what their files share.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assembler/state.hpp"
#include "object/kernel/descriptor.hpp"
#include "syntax/cursor.hpp"

namespace wavesmith::core {

inline bool prints_text(const Assembler& as) { return as.listing != nullptr; }

/// Shows these lines in assembly output, in place of the directive as it was written.
inline void print_text(Assembler& as, std::string_view lines) {
  if (as.listing != nullptr) as.listing->append(lines);
  as.directive_listed = true;
}

struct LateValue {
  std::size_t field = 0;
  Expression value;
  Position position;
};

/// A descriptor as far as the source has given it.
struct KernelDraft {
  std::string name;
  KernelSettings settings;
  std::vector<LateValue> late;
  Position position;
  Place rest;  // of the bytes after the entry offset
};

/// Reads the rest of a line that starts with `name`, and returns the field, if it was one.
std::optional<KernelField> read_field(Assembler& as, std::string_view name, KernelDraft& kernel);
void read_field_value(Assembler& as, KernelField field, KernelDraft& kernel);

/// Gives a late field its value, and returns whether it can have that.
bool settle_field(Assembler& as, KernelDraft& kernel, const LateValue& late, std::int64_t value);

/// These emit and list. `name` is where errors point.
void write_descriptor(Assembler& as, std::string_view name, KernelDraft& kernel);
void write_metadata(Assembler& as, Bytes note, Position position);

void amdhsa_kernel(Assembler& as);
void amd_kernel_code(Assembler& as);
void amdgpu_metadata(Assembler& as);
void amdgpu_info(Assembler& as);
void pal_metadata(Assembler& as);
void pal_register_pairs(Assembler& as);
void isa_name_note(Assembler& as);

/// Fails unless the target is (or is not) for the HSA runtime. A block is passed over up to `last` first, so that its
/// lines bring no further errors.
void require_hsa(Assembler& as, bool wanted, std::string_view last = {});

/// Calls `read_line(name)` for each statement up to `last`, and goes on after a line that fails. Returns whether none
/// did.
template <typename ReadLine>
bool read_block(Assembler& as, std::string_view last, ReadLine read_line) {
  const Position start = position_of(as, as.directive);
  bool clean = true;
  while (next_statement(as)) {
    const std::string_view name = word_at(as.at);
    as.at += name.size();
    if (name == last) return clean;
    try {
      read_line(name);
      expect_end(as);
    } catch (const AbandonStatement&) {
      clean = false;
    }
  }
  report(as, Severity::error, start, std::string("this block lacks its ").append(last));
  return false;
}

}  // namespace wavesmith::core
