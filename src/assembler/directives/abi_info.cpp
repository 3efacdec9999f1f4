// `.amdgpu_info`: what a function needs and whom it calls, for a linker that works out a kernel's resources.
//
//   .amdgpu_info helper          in .amdgpu.info, each entry is a kind, a size, and a number or an address:
//     .amdgpu_num_vgpr 10        01 08 helper   02 04 flags   03 04 sgprs   04 04 10   06 04 stack   08 08 other
//     .amdgpu_call other
//   .end_amdgpu_info
//
// The blocks for one function are joined, and all are written at the end of the source.
#include <elf.h>

#include <algorithm>
#include <array>
#include <climits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "assembler/directives/abi.hpp"
#include "base/format.hpp"
#include "base/spelling.hpp"

namespace wavesmith::core {
namespace {

// An entry's kind is its place here, counted from `flags`.
constexpr std::array<std::string_view, 9> entry_names = {
    ".amdgpu_flags", ".amdgpu_num_sgpr", ".amdgpu_num_vgpr",      ".amdgpu_num_agpr", ".amdgpu_private_segment_size",
    ".amdgpu_use",   ".amdgpu_call",     ".amdgpu_indirect_call", ".amdgpu_typeid"};
enum EntryKind : std::uint8_t {
  function_start = 1,
  flags,
  sgprs,
  vgprs,
  agprs,
  stack,
  use,
  direct_call,
  indirect_call,
  type_id
};
constexpr std::uint32_t known_flags = 7;  // it uses VCC, flat scratch, a dynamic stack

struct Edge {
  EntryKind kind;
  Position position;
  SymbolId symbol = 0;
  std::string type;
};

struct FunctionInfo {
  Edge own;
  // Functions come in the order of their first entries: those with numbers first, then by the kinds of their edges.
  std::pair<unsigned, std::size_t> rank{UINT_MAX, 0};
  std::array<std::uint32_t, use> numbers{};  // by kind
  std::vector<Edge> edges;
};

void emit_number(Assembler& as, EntryKind kind, std::uint32_t number) {
  emit_integer(as, kind | 4 << 8, 2);
  emit_integer(as, number, 4);
}

struct Infos : Extension {
  std::vector<FunctionInfo> functions;
  std::map<SymbolId, std::size_t> places;
  std::size_t entries = 0;
  std::string strings{'\0'};
  std::map<std::string, std::uint32_t> string_offsets{{"", UINT32_MAX}};

  void emit_edge(Assembler& as, const Edge& edge) {
    if (edge.symbol != 0) {
      emit_integer(as, edge.kind | 8 << 8, 2);
      emit_value(as, reference(as, edge.symbol), 8, edge.position);
      return;
    }
    const auto [entry, is_new] = string_offsets.try_emplace(edge.type, std::uint32_t(strings.size()));
    if (is_new) strings += edge.type + '\0';
    emit_number(as, edge.kind, entry->second);
  }

  void before_layout(Assembler& as) override {
    std::erase_if(functions, [](const FunctionInfo& info) { return info.rank.first == UINT_MAX; });
    if (prints_text(as) || functions.empty()) return;
    std::ranges::sort(functions, {}, &FunctionInfo::rank);
    switch_section(as, section_named(as, ".amdgpu.info", SHT_PROGBITS, std::uint32_t(SHF_EXCLUDE)));
    for (FunctionInfo& info : functions) {
      emit_edge(as, info.own);
      for (unsigned kind = flags; info.rank.first == stack && kind <= stack; ++kind) {
        if (kind != agprs || info.numbers[kind] != 0) emit_number(as, EntryKind(kind), info.numbers[kind]);
      }
      std::ranges::stable_sort(info.edges, {}, &Edge::kind);
      for (const Edge& edge : info.edges) emit_edge(as, edge);
    }
    if (strings.size() == 1) return;
    switch_section(as, section_named(as, ".amdgpu.strtab", SHT_STRTAB, std::uint32_t(SHF_EXCLUDE)));
    emit_text(as, strings);
  }
};

Edge read_symbol(Assembler& as, EntryKind kind) {
  const std::string_view name = read_name(as);
  return {kind, position_of(as, name), symbol_named(as, name)};
}

void read_entry(Assembler& as, std::string_view name, FunctionInfo& info, std::size_t number) {
  const auto* const found = std::ranges::find(entry_names, name);
  if (found == entry_names.end())
    fail(as, name, format("'{}' cannot stand in .amdgpu_info{}", name, suggestion(name, entry_names)));
  const auto kind = EntryKind(flags + (found - entry_names.begin()));
  info.rank = std::min(info.rank, {std::max(kind, stack), number});
  if (kind >= indirect_call) return info.edges.push_back({.kind = kind, .type = read_string(as)});
  if (kind >= use) return info.edges.push_back(read_symbol(as, kind));
  const auto [value, where] = read_number(as);
  const std::uint32_t most = kind == flags ? known_flags : UINT32_MAX;
  if (value < 0 || value > most) fail(as, where, format("{} must be from 0 to {}, not {}", name, most, value));
  info.numbers[kind] = std::uint32_t(value);
}

}  // namespace

void amdgpu_info(Assembler& as) {
  constexpr std::string_view last = ".end_amdgpu_info";
  require_quirk(as, Quirk::info_directives, last);
  require_hsa(as, true, last);
  const Edge own = read_symbol(as, function_start);
  expect_end(as);
  auto& infos = extension<Infos>(as);
  const auto [place, is_new] = infos.places.try_emplace(own.symbol, infos.functions.size());
  if (is_new) infos.functions.push_back({own});
  const std::size_t index = place->second;
  read_block(as, last, [&](std::string_view name) { read_entry(as, name, infos.functions[index], infos.entries++); });
}

}  // namespace wavesmith::core
