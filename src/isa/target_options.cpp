#include "isa/target_options.hpp"

#include "base/format.hpp"

namespace wavesmith::core {

Target overridden(Target target, const TargetOptions& options) {
  if (!options.mcpu.empty()) {
    Target chosen = parse_target_id(options.mcpu);
    chosen.os = target.os;
    chosen.code_object_version = target.code_object_version;
    if (!target.wave32 && has(target, Feature::wave32) && has(chosen, Feature::wave64)) chosen.wave32 = false;
    if (chosen.processor == target.processor) {
      if (chosen.xnack == Setting::any) chosen.xnack = target.xnack;
      if (chosen.sramecc == Setting::any) chosen.sramecc = target.sramecc;
    }
    target = chosen;
  }
  if (!options.triple.empty()) target.os = parse_triple(options.triple);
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
