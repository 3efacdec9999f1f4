// Running the assembler on one source.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "assembler/state.hpp"
#include "object/object.hpp"

namespace wavesmith::core {

/// A finished run. The object is valid if there is no error, and views both the assembler and the source's text.
struct Unit {
  std::unique_ptr<Assembler> as;
  Object object;
};

/// As a message names it, when it would cure an error.
inline constexpr std::string_view old_altmacro_flag = "--old-altmacro";

/// `text` is padded as cursor.hpp describes. With a `listing`, that is the only output.
/// In the native dialect, a source whose descriptors ask for another wave size is assembled again for that.
Unit assemble_source(const std::string& name, std::string_view text, AssemblerOptions options,
                     TextBuffer* listing = nullptr);

/// Runs as far as the source's `.amdgcn_target`, and leaves Assembler::named_target empty if there is none.
Unit seek_target(const std::string& name, std::string_view text, AssemblerOptions options, Seeking how_far);

/// Reads statements until the main file ends.
void run_statements(Assembler& as);

/// After layout: fills in the fixups, and makes relocations of those that only a linker can fill.
Object build_object(Assembler& as);

}  // namespace wavesmith::core
