#include "isa/target_options.hpp"

#include "base/format.hpp"
#include "isa/triple.hpp"

namespace wavesmith::core {
namespace {

Target with_processor(const Target& target, std::string_view id) {
  Target chosen = in_dialect(parse_target_id(id), target.dialect);
  chosen = at_least_llvm(chosen, value_of(chosen, Property::first_llvm));
  chosen.os = target.os;
  chosen.code_object_version = target.code_object_version;
  if (!target.wave32 && has(target, Feature::wave32) && has(chosen, Feature::wave64)) chosen.wave32 = false;
  if (chosen.processor == target.processor) {
    if (chosen.xnack <= Setting::any) chosen.xnack = target.xnack;
    if (chosen.sramecc == Setting::any) chosen.sramecc = target.sramecc;
  }
  return chosen;
}

}  // namespace

Target overridden(Target target, const TargetOptions& options) {
  if (!options.mcpu.empty()) target = with_processor(target, options.mcpu);
  if (const std::string& triple = options.triple; !triple.empty()) {
    target.os = parse_triple(triple);
    if (!triple_covers(triple, target)) {
      if (!options.mcpu.empty()) throw_error("the triple '{}' is not for {}", triple, processor_name(target));
      if (implied_processor(triple).empty()) throw_error("the triple '{}' needs a processor of its family", triple);
      target = with_processor(target, implied_processor(triple));
    }
    target = at_least_llvm(target, first_llvm_of(triple));
  }
  if (options.llvm_version != 0) target = in_dialect(target, target.dialect.with_version(options.llvm_version));
  refuse_dropped_settings(target);
  apply_attributes(target, options.attributes);
  if (const unsigned size = options.wave_size; size != 0) {
    if (size != 32 && size != 64) throw_error("a wave has 32 or 64 lanes, not {}", size);
    apply_attributes(target, size == 32 ? "wavefrontsize32" : "wavefrontsize64");
  }
  if (const unsigned version = options.code_object_version; version != 0) {
    if (version < 4 || version > 6) throw_error("the code object version must be 4, 5 or 6, not {}", version);
    target.code_object_version = std::uint8_t(version);
  }
  return target;
}

}  // namespace wavesmith::core
