#include "analysis/launchable.hpp"

#include <algorithm>
#include <map>

#include "analysis/findings.hpp"
#include "analysis/launch.hpp"
#include "assembler/register_bounds.hpp"
#include "base/format.hpp"
#include "program/source_map.hpp"

namespace wavesmith::core {
namespace {

bool is_excused(const LaunchFault& fault, std::span<AssemblyPart> parts) {
  const std::string name = fault.excuse();
  return std::ranges::any_of(parts, [&](const AssemblyPart& part) {
    if (!part.unit.as) return false;
    const SourceSymbol& excuse = part.unit.as->symbols[find_symbol(*part.unit.as, name)];
    return excuse.kind == SourceSymbol::Kind::constant && excuse.value > 0 &&
           std::uint64_t(excuse.value) >= fault.amount;
  });
}

bool defines(const AssemblyPart& part, std::string_view name) {
  if (part.unit.as) return !is_undefined(part.unit.as->symbols[find_symbol(*part.unit.as, name)]);
  return std::ranges::any_of(part.unit.object.symbols, [&](const Symbol& each) {
    return each.name == name && each.section != undefined_section;
  });
}

// The input that defines what a fault is about, or else the first.
AssemblyPart& blamed_part(const LaunchFault& fault, std::span<AssemblyPart> parts) {
  const bool in_descriptor = fault.about == Problem::About::descriptor;
  const std::string name = !fault.function.empty() ? fault.function
                           : in_descriptor         ? fault.symbol + ".kd"
                                                   : fault.symbol;
  const auto found = std::ranges::find_if(parts, [&](const AssemblyPart& part) { return defines(part, name); });
  return found != parts.end() ? *found : parts.front();
}

// Assembling keeps no line for each instruction, so a source at fault is read once more.
class Locator {
 public:
  void locate(const LaunchFault& fault, const AssemblyPart& part, Diagnostic& diagnostic) {
    diagnostic.location = {fault.function.empty()
                               ? part.name
                               : format("{}:({}{:+#x})", part.name, fault.function, std::int32_t(fault.distance))};
    if (!part.unit.as || fault.about == Problem::About::object) return;
    auto& [map, unit] = sources_[&part];
    if (!unit.as) {
      AssemblerOptions options = part.unit.as->options;
      options.observer = &map;
      unit = assemble_source(part.name, part.file.text(), std::move(options));
    }
    if (unit.as->error_count != 0) return;
    Position position = map.position_after(fault.function, fault.distance);
    if (position.at == nullptr) position = position_of(map, fault.problem());
    if (position.at == nullptr) return;
    diagnostic.location = location_of(*unit.as, position);
    diagnostic.notes = call_notes(*unit.as, position);
  }

 private:
  std::map<const AssemblyPart*, std::pair<SourceMap, Unit>> sources_;
};

std::vector<LaunchFault> find_faults(Bytes image, std::span<AssemblyPart> parts) {
  std::vector<RegisterBounds> bounds;
  for (AssemblyPart& part : parts) {
    if (part.unit.as) bounds.emplace_back(*part.unit.as, parts.size() == 1);
  }
  return find_launch_faults(
      image, parts.front().unit.object.target, [&](const KernelSymbol& kernel, RegisterRoom room) {
        // The assembler does not note who uses VCC.
        const RegisterEnds limits{std::uint16_t(room.sgprs - vcc_sgprs), std::uint16_t(room.vgprs),
                                  std::uint16_t(room.agprs)};
        return std::ranges::any_of(
            bounds, [&](RegisterBounds& each) { return each.stays_within(kernel.name, kernel.size, limits); });
      });
}

}  // namespace

void require_launchable(std::span<AssemblyPart> parts, const AssembleOptions& options, Assembly& result) {
  Locator locator;
  std::uint64_t errors = 0, warnings = 0;
  for (const LaunchFault& fault : find_faults(result.bytes, parts)) {
    if (fault.latent || is_excused(fault, parts)) continue;
    const AssemblyPart& part = blamed_part(fault, parts);
    const bool tolerated = part.unit.as && !has(*part.unit.as, Quirk::launch_faults_refused);
    if (tolerated && options.warnings == Warnings::ignore) continue;
    const bool is_error = !tolerated || options.warnings == Warnings::as_errors;
    if (!is_error && warnings++ >= options.limits.errors) continue;
    Diagnostic& diagnostic = result.diagnostics.emplace_back();
    diagnostic.severity = is_error ? Severity::error : Severity::warning;
    diagnostic.message = format("{} [{}]", fault.message, fault.rule);
    locator.locate(fault, part, diagnostic);
    if (is_error && ++errors >= options.limits.errors) break;
  }
  if (errors == 0) return;
  result.ok = false;
  result.bytes.clear();
}

}  // namespace wavesmith::core
