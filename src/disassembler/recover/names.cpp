#include "disassembler/recover/names.hpp"

#include <tsl/robin_set.h>

#include <algorithm>
#include <deque>

#include "base/printable.hpp"
#include "isa/tables.hpp"
#include "syntax/cursor.hpp"

namespace wavesmith::core {
namespace {

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(), [&](std::string_view start) { return name.starts_with(start); });
}

bool is_predefined(std::string_view name) {
  return starts_with_any(name, {".amdgcn.", ".option.", ".kernel.", "UC_VERSION_"});
}

bool is_reserved(std::string_view name) {
  const bool numbered = name.size() > 2 && name.starts_with(".L") && is_digit(name[2]);
  return name == "." || numbered || is_predefined(name) ||
         starts_with_any(name, {".Lpc", ".Ldata", ".Ldebug", ".Lwavesmith"});
}

bool looks_like_an_operand(std::string_view name) {
  if (name.size() > 32) return false;
  std::string word(name.substr(0, name.find('.')));
  std::transform(word.begin(), word.end(), word.begin(),
                 [](char byte) { return byte >= 'A' && byte <= 'Z' ? char(byte + 32) : byte; });
  for (const SpecialRegister* each = special_registers + 1; each->name.size != 0; ++each) {
    if (view(each->name) == word) return true;
  }
  word.erase(word.find_last_not_of("0123456789") + 1);
  constexpr std::string_view words[] = {"v", "s", "a", "acc", "ttmp", "off", "abs", "neg", "sext", "lit"};
  return std::find(std::begin(words), std::end(words), word) != std::end(words);
}

bool needs_quotes(std::string_view name) {
  const bool plain =
      std::all_of(name.begin(), name.end(), [](char byte) { return continues_identifier(byte) && byte != '?'; });
  return !plain || name.empty() || is_digit(name[0]) || name[0] == '$' ||
         (name[0] == '.' && (name.size() == 1 || is_digit(name[1]))) || looks_like_an_operand(name);
}

bool is_left_out(const RecoveredObject& object, const RecoveredSymbol& symbol) {
  if (symbol.name.empty() || symbol.type == STT_SECTION) return true;
  if (!is_real_section(symbol.section)) return is_predefined(symbol.name);
  return symbol.section >= object.sections.size() || !object.sections[symbol.section].kept;
}

}  // namespace

bool can_be_spelled(std::string_view name) {
  return name.find('"') == name.npos && name.find('\\') == name.npos && printable(std::string(name)) == name;
}

std::string spell(std::string_view name) {
  if (!needs_quotes(name)) return std::string(name);
  if (can_be_spelled(name)) return format("\"{}\"", name);
  std::string safe = "_";
  for (const char byte : name) {
    safe += continues_identifier(byte) && byte != '?' ? std::string(1, byte) : format("${:02x}", std::uint8_t(byte));
  }
  return safe;
}

Losses spell_symbols(RecoveredObject& object) {
  Losses renamed;
  tsl::robin_set<std::string_view> taken(2 * object.symbols.size());
  std::deque<std::string> section_names;
  for (const RecoveredSection& section : object.sections)
    taken.insert(section_names.emplace_back(spell(section.header.name)));
  // Local symbols of several sources may share a name. Only they give way to others.
  for (const bool local : {false, true}) {
    for (RecoveredSymbol& symbol : object.symbols) {
      if ((symbol.binding == STB_LOCAL) != local || is_left_out(object, symbol)) continue;
      symbol.spelling = spell(symbol.name);
      if (symbol.type == STT_FILE) continue;
      bool changed = symbol.spelling != symbol.name && !can_be_spelled(symbol.name);
      for (std::string name; is_reserved(name.empty() ? symbol.name : name) || !taken.insert(symbol.spelling).second;) {
        name = name.empty() ? format("{}{}", is_reserved(symbol.name) ? "_" : "", symbol.name) : name;
        name += format(".{}", &symbol - object.symbols.data());
        symbol.spelling = spell(name);
        changed = true;
      }
      if (changed)
        renamed.add([&] { return format("'{}' is now {}", printable(std::string(symbol.name)), symbol.spelling); });
    }
  }
  return renamed;
}

}  // namespace wavesmith::core
