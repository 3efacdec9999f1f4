// Symbols, interned by name. Assigning again to a symbol that an expression has captured makes a new symbol under
// the same name, so the expression keeps the meaning that it had where it was written.
#pragma once

#include <cstdint>
#include <string_view>

#include "syntax/parse.hpp"

namespace wavesmith::core {

struct Assembler;

using SymbolId = std::uint32_t;   // index into Assembler::symbols; 0 is none
using SectionId = std::uint32_t;  // index into Assembler::sections; 0 is none

/// A point in a section. Until layout, `offset` leaves out the bytes whose number is not known yet.
struct Place {
  SectionId section = 0;
  std::uint32_t fragment = 0;  // how many fragments come before it, counting alignments that were settled at once
  std::uint64_t offset = 0;
};

/// The fragment of a place whose offset is final.
inline constexpr std::uint32_t laid_out = ~0U;

struct SourceSymbol {
  enum class Kind : std::uint8_t { undefined, label, constant, variable, common, lds };

  std::string_view name;
  std::int64_t value = 0;  // a constant, a label's offset, or the alignment of common and LDS storage
  std::uint32_t link = 0;  // a label's fragment, or a variable's expression node
  SectionId section = 0;   // of a label
  std::uint32_t size = 0;  // the expression node of its size, or 0
  Kind kind = Kind::undefined;
  std::uint8_t type : 4 = 0;        // STT_*
  std::uint8_t binding : 4 = 0;     // STB_*, if `binding_set`
  std::uint8_t visibility : 2 = 0;  // STV_*
  bool binding_set : 1 = false;
  bool listed : 1 = false;       // the source defines, declares or uses it, so the object may list it
  bool temporary : 1 = false;    // listed only if a relocation needs it
  bool assignable : 1 = false;   // `.set` may give it another value
  bool captured : 1 = false;     // an expression node names it
  bool weak_alias : 1 = false;   // made by `.weakref`
  bool weak_target : 1 = false;  // `.weakref` gives it another name
  bool relocated : 1 = false;    // a relocation names it
  bool visiting : 1 = false;     // its expression is being evaluated
};

/// Finds or makes a symbol. References into Assembler::symbols do not survive this.
SymbolId symbol_named(Assembler& as, std::string_view name);

/// A temporary symbol that no name finds.
SymbolId new_temporary(Assembler& as);

/// Puts a label at the current place. Fails at `where` if the symbol is already defined.
void define_label(Assembler& as, SymbolId id, std::string_view where);

/// A new temporary label at the current place.
SymbolId label_here(Assembler& as);

/// Whether nothing has given it a value or storage.
inline bool is_undefined(const SourceSymbol& symbol) { return symbol.kind == SourceSymbol::Kind::undefined; }

/// `name = value`. Only a symbol that was made `assignable` can be assigned again.
SymbolId assign(Assembler& as, std::string_view name, ExpressionValue value, bool assignable);

/// The label that `1b` or `1f` means; 0 if there is no `1:` to look back to.
SymbolId numbered_label(Assembler& as, std::uint64_t number, bool forward);
SymbolId define_numbered_label(Assembler& as, std::uint64_t number);

/// The STT_* of a symbol that is given both.
std::uint8_t stronger_type(std::uint8_t a, std::uint8_t b);

inline Place place_of(const SourceSymbol& label) { return {label.section, label.link, std::uint64_t(label.value)}; }

}  // namespace wavesmith::core
