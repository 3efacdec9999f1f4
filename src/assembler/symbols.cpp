#include "assembler/symbols.hpp"

#include "assembler/state.hpp"
#include "base/format.hpp"
#include "syntax/scan.hpp"

namespace wavesmith::core {
namespace {

using Kind = SourceSymbol::Kind;

auto name_of(const Assembler& as) {
  return [&as](SymbolId id) { return as.symbols[id].name; };
}

// Most names lie in the main file, which outlives the assembler.
std::string_view lasting(Assembler& as, std::string_view name) {
  const std::string_view main = as.sources.front().text;
  return std::uintptr_t(name.data()) - std::uintptr_t(main.data()) < main.size() ? name : keep(as, name);
}

[[gnu::noinline]] SymbolId replace(Assembler& as, SymbolId id, std::string_view where) {
  SourceSymbol& old = as.symbols[id];
  if (!old.assignable) fail(as, where, format("'{}' is already defined", old.name));
  SourceSymbol successor = old;
  successor.captured = false;
  old.temporary = true;
  old.binding_set = false;
  old.binding = 0;
  const SymbolId next = as.symbols.add(successor);
  as.symbol_names.entry(successor.name, name_of(as)) = next;
  RegisterCounts& counts = as.register_counts;
  for (SymbolId* watched : {&counts.sgprs, &counts.vgprs, &counts.agprs, &as.wave_size_symbol}) {
    if (*watched == id) *watched = next;
  }
  return next;
}

// The symbol that a definition should fill: this one, or its successor if an expression needs the old meaning.
SymbolId make_definable(Assembler& as, SymbolId id, std::string_view where) {
  const SourceSymbol& old = as.symbols[id];
  return is_undefined(old) || (old.assignable && !old.captured) ? id : replace(as, id, where);
}

}  // namespace

SymbolId symbol_named(Assembler& as, std::string_view name) {
  SymbolId& id = as.symbol_names.entry(name, name_of(as));
  if (id == 0) {
    id = as.symbols.add({});
    SourceSymbol& symbol = as.symbols[id];
    symbol.name = lasting(as, name);
    symbol.temporary = name.starts_with(".L") && !as.options.keep_temporaries;
  }
  return id;
}

SymbolId new_temporary(Assembler& as) {
  const std::string_view name = as.listing != nullptr ? keep(as, format(".Ltmp{}", as.temporaries++)) : "";
  return as.symbols.add({.name = name, .temporary = true});
}

void define_label(Assembler& as, SymbolId id, std::string_view where) {
  const Place place = here(as);
  SourceSymbol& symbol = as.symbols[make_definable(as, id, where)];
  symbol.kind = Kind::label;
  symbol.section = place.section;
  symbol.link = place.fragment;
  symbol.value = std::int64_t(place.offset);
  symbol.listed = true;
  symbol.assignable = false;
}

SymbolId label_here(Assembler& as) {
  const SymbolId id = new_temporary(as);
  define_label(as, id, {});
  return id;
}

SymbolId assign(Assembler& as, std::string_view name, Expression value, bool assignable) {
  SymbolId id = symbol_named(as, name);
  if (!assignable && !is_undefined(as.symbols[id])) fail(as, name, format("'{}' is already defined", name));
  if (value.deferred != 0) {
    mark_used(as, value);
    value.deferred = shortened(as, value.deferred);
  }
  id = make_definable(as, id, name);
  SourceSymbol& symbol = as.symbols[id];
  symbol.kind = value.deferred != 0 ? Kind::variable : Kind::constant;
  symbol.value = value.constant;
  symbol.link = value.deferred;
  symbol.listed = true;
  symbol.assignable = assignable;
  return id;
}

SymbolId numbered_label(Assembler& as, std::uint64_t number, bool forward) {
  auto& [last, next] = as.numbered_labels[number];
  if (forward && next == 0) next = new_temporary(as);
  return forward ? next : last;
}

SymbolId define_numbered_label(Assembler& as, std::uint64_t number) {
  const SymbolId id = numbered_label(as, number, true);
  as.numbered_labels[number] = {id, 0};
  define_label(as, id, {});
  return id;
}

}  // namespace wavesmith::core
