// The public target: the engine's, kept in bytes so that its layout can change.
#include "api/cpp/target.hpp"

#include <algorithm>
#include <iterator>

#include "base/format.hpp"
#include "base/spelling.hpp"
#include "isa/triple.hpp"

namespace wavesmith {

Target::Target(std::string_view id) : Target(to_public(core::parse_target_id(id))) {}
Target::Target(const TargetOptions& options)
    : Target(Target(options.mcpu.empty() ? core::implied_processor(options.triple) : options.mcpu).with(options)) {}

Target Target::with(const TargetOptions& options) const { return to_public(overridden(to_core(*this), options)); }

TargetOptions Target::options() const {
  const core::Target own = to_core(*this);
  const core::Target first = core::default_target(own.processor), usual = in_dialect(first, own.dialect);
  TargetOptions options{id()};
  if (own.dialect != first.dialect) options.llvm_version = llvm_version();
  if (own.os != usual.os) options.triple = triple();
  if (own.wave32 != usual.wave32) options.wave_size = wave_size();
  if (own.code_object_version != usual.code_object_version) options.code_object_version = own.code_object_version;
  const auto add = [&](bool core::Target::* setting, std::string_view name) {
    if (own.*setting != usual.*setting)
      options.attributes +=
          core::format("{}{}{}", options.attributes.empty() ? "" : ",", own.*setting ? '+' : '-', name);
  };
  add(&core::Target::true16, "real-true16");
  add(&core::Target::cumode, "cumode");
  add(&core::Target::tgsplit, "tgsplit");
  return options;
}

std::string_view Target::processor() const { return processor_name(to_core(*this)); }
std::string_view Target::generation() const { return processor_of(to_core(*this)).generation; }
std::string Target::id() const { return target_id(to_core(*this)); }
std::string_view Target::triple() const { return triple_name(to_core(*this).os); }
std::vector<std::string_view> Target::other_names() const { return core::other_names(processor_of(to_core(*this))); }
unsigned Target::wave_size() const { return to_core(*this).wave32 ? 32 : 64; }
unsigned Target::code_object_version() const { return to_core(*this).code_object_version; }
unsigned Target::llvm_version() const { return to_core(*this).dialect.llvm_version(); }

std::vector<std::string_view> Target::features() const {
  std::vector<std::string_view> names;
  for (unsigned i = 0; i < core::public_feature_count; ++i) {
    if (core::has(to_core(*this), core::Feature(i))) names.emplace_back(core::public_feature_names[i]);
  }
  return names;
}

bool Target::has(std::string_view feature) const {
  const std::vector<std::string_view> names(std::begin(core::public_feature_names),
                                            std::end(core::public_feature_names));
  const auto found = std::find(names.begin(), names.end(), feature);
  if (found == names.end()) core::throw_error("unknown feature '{}'{}", feature, core::suggestion(feature, names));
  return core::has(to_core(*this), core::Feature(found - names.begin()));
}

unsigned Target::sgpr_count() const { return value_of(to_core(*this), core::Property::sgprs); }
unsigned Target::vgpr_count() const { return value_of(to_core(*this), core::Property::wave_vgprs); }
unsigned Target::agpr_count() const { return core::has(to_core(*this), core::Feature::agprs) ? 256 : 0; }

std::vector<Target> processors() {
  std::vector<Target> all;
  for (unsigned i = 0; i < core::processor_count; ++i) {
    // Those without an ELF number only stand in when LLVM's tools are given no processor.
    if (core::processor_table[i].elf_machine != 0) all.push_back(to_public(core::default_target(i)));
  }
  return all;
}

}  // namespace wavesmith
