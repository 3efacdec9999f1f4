#include "assembler/directives/directives.hpp"

#include "assembler/kernel/directives.hpp"
#include "assembler/listing.hpp"
#include "base/spelling.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

auto name_of(const Assembler& as) {
  return [&as](std::uint32_t number) { return as.directives[number - 1].directive->name; };
}

[[gnu::cold]] std::uint32_t find_in_any_case(Assembler& as, std::string_view name) {
  if (const std::uint32_t number = as.directive_names.find(lower_case(name), name_of(as))) return number;
  if (name.starts_with(".amdhsa_"))
    fail(as, name, format("{} belongs between .amdhsa_kernel and .end_amdhsa_kernel", name));
  if (!gives_advice(as)) fail(as, name, format("unknown directive '{}'", name));
  std::vector<std::string_view> names;
  names.reserve(as.directives.size());
  for (const KnownDirective& known : as.directives) names.push_back(known.directive->name);
  for (const Macro& macro : as.macros) {
    if (macro.defined && names.size() < 2000) names.push_back(macro.name);
  }
  fail(as, name, format("unknown directive '{}'{}", name, suggestion(name, names)));
}

}  // namespace

void register_directives(Assembler& as) {
  as.directives.reserve(256);
  const auto add = [&](Directives family, KnownDirective known) {
    for (const Directive& directive : family) {
      known.directive = &directive;
      as.directives.push_back(known);
      as.directive_names.entry(directive.name, name_of(as)) = std::uint32_t(as.directives.size());
    }
  };
  for (const Directives family :
       {conditional_directives(), macro_directives(), control_directives(), kernel_block_directives()})
    add(family, {.moves_on = true});
  for (const Directives family : {data_directives(), section_directives(), symbol_directives(), target_directives()})
    add(family, {});
  for (const Directives family : {abi_directives(), debug_directives()}) add(family, {.echoes = true});
}

void require_quirk(Assembler& as, Quirk quirk, std::string_view last) {
  if (has(as, quirk)) return;
  const std::string_view name = as.directive;
  if (!last.empty()) read_lines_until(as, last);
  for (const unsigned version : llvm_versions) {
    if (has(at_least_llvm(as.target, version), quirk))
      fail(as, name,
           format("LLVM {} has no {}; pass --llvm-version {}", as.target.dialect.llvm_version(), name, version));
  }
  fail(as, name, format("llvm-mc has no {}; assemble this with 'wavesmith as'", name));
}

bool moves_on(const Assembler& as, std::string_view name) {
  const std::uint32_t number = as.directive_names.find(name, name_of(as));
  return number != 0 && as.directives[number - 1].moves_on;
}

void run_directive(Assembler& as, std::string_view name) {
  std::uint32_t number = as.directive_names.find(name, name_of(as));
  if (number == 0 && read_kernel_setting(as, name)) return;
  if (number == 0) number = find_in_any_case(as, name);
  const KnownDirective known = as.directives[number - 1];
  as.directive = name;
  as.directive_listed = false;
  known.directive->run(as);
  if (known.moves_on) return;
  // Descriptors, metadata and DWARF take far more time and room than their text does.
  if (known.echoes && as.expansion_depth != 0) as.expanded_bytes += 96 * std::uint64_t(as.at - as.statement);
  if (known.echoes && as.listing != nullptr && !as.directive_listed) list(as, "\t{}", between(name.data(), as.at));
  if (*as.at != '\n') expect_end(as);
}

}  // namespace wavesmith::core
