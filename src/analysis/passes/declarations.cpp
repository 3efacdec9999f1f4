// What a kernel's descriptor and metadata say, against its code and against each other.
#include <tsl/robin_set.h>

#include <algorithm>

#include "analysis/check.hpp"
#include "analysis/launch.hpp"
#include "analysis/registers.hpp"
#include "base/format.hpp"

namespace wavesmith::core {
namespace {

class RegisterCheck {
 public:
  RegisterCheck(const Cfg& cfg, const Allocation& allocation, Reporter& reporter)
      : cfg_(cfg), allocation_(allocation), reporter_(reporter), extents_(extents_of(cfg)) {}

  void check() {
    // Such a kernel starts with a few VGPRs, and asks for more as it goes.
    if (std::ranges::none_of(cfg_.steps, [](const Step& step) { return step.is(Trait::resizes_vgprs); })) check_vgprs();
    check_sgprs();
  }

 private:
  // Reports the first instruction that uses more than `limit` of a file, if there is one.
  bool beyond(const FileExtent& file, unsigned limit, Severity severity, std::string_view rule, std::string_view why) {
    if (file.used <= limit) return false;
    for (const Step& step : cfg_.steps) {
      for (const Use& use : cfg_.uses_of(step)) {
        if (!file.holds(use) || use.end() - file.first_code <= limit) continue;
        reporter_.at(step.offset, severity, rule, format("{} is used, but {}", name_of(use, cfg_.target()), why));
        return true;
      }
    }
    return false;
  }

  void check_vgprs() {
    const FileExtent& vgprs = extents_.vgprs;
    const FileExtent& agprs = extents_.agprs;
    const unsigned offset = allocation_.accum_offset;
    const unsigned needed = offset != 0 && agprs.used != 0 ? std::max(offset, (vgprs.used + 3) / 4 * 4) + agprs.used
                                                           : std::max(vgprs.used, agprs.used);
    const auto exceeds = [&](unsigned limit, Severity severity, std::string_view what) {
      if (needed <= limit) return false;
      const std::string why = format("{} {} VGPRs; the kernel needs {}", what, limit, needed);
      return beyond(vgprs, limit, severity, "register-count", why) ||
             beyond(agprs, limit - std::min(limit, offset), severity, "register-count",
                    offset == 0 ? why : format("{}, as its AGPRs start at {}", why, needed - agprs.used));
    };
    if (exceeds(allocation_.vgprs + allocation_.shared_vgprs, Severity::error, "the descriptor allocates")) return;
    if (offset != 0 && vgprs.used > offset) {
      // Shipped kernels that name no AGPR do run over into their place.
      beyond(
          vgprs, offset, agprs.used != 0 ? Severity::error : Severity::warning, "accum-offset",
          format("the AGPRs start at {}; .amdhsa_accum_offset must be at least {}", offset, (vgprs.used + 3) / 4 * 4));
      return;
    }
    const Function& function = *cfg_.function;
    if (function.declared_vgprs && exceeds(*function.declared_vgprs + allocation_.shared_vgprs, Severity::warning,
                                           ".amdhsa_next_free_vgpr declares"))
      return;
    if (function.metadata != nullptr && function.metadata->vgpr_count != 0) {
      beyond(vgprs, unsigned(function.metadata->vgpr_count), Severity::warning, "register-count",
             format("the metadata's .vgpr_count is {}", function.metadata->vgpr_count));
    }
  }

  void check_sgprs() {
    const unsigned special = extents_.special_sgprs;
    if (allocation_.sgprs == 0 ||
        beyond(
            extents_.sgprs, allocation_.sgprs - special, Severity::error, "register-count",
            format("the descriptor allocates {} SGPRs{}; .amdhsa_next_free_sgpr must be at least {}", allocation_.sgprs,
                   special == 0 ? "" : format(", of which special registers take {}", special), extents_.sgprs.used))) {
      return;
    }
    if (const auto declared = cfg_.function->declared_sgprs) {
      beyond(extents_.sgprs, *declared, Severity::warning, "register-count",
             format(".amdhsa_next_free_sgpr declares {} SGPRs; the kernel needs {}", *declared, extents_.sgprs.used));
    }
  }

  const Cfg& cfg_;
  const Allocation& allocation_;
  Reporter& reporter_;
  Extents extents_;
};

// Scalar code shows which wave size it was written for by how wide it takes EXEC to be.
void check_wave_size(const Cfg& cfg, Reporter& reporter) {
  const unsigned lanes = cfg.target().wave32 ? 32 : 64;
  if (cfg.function->assembled_wave32 == !cfg.target().wave32) {
    reporter
        .at(cfg.function->entry.offset, Severity::error, "wave-size",
            format("'{}' was assembled for wave{}, but its {} asks for wave{}", cfg.function->name, 96 - lanes,
                   cfg.function->has_stage ? "stage" : "descriptor", lanes))
        .about = Problem::About::descriptor;
    return;
  }
  const Step* low_only = nullptr;
  const Step* wide = nullptr;
  bool names_high_half = false;
  for (const Step& step : cfg.steps) {
    if (!step.is(Trait::salu) || step.is(Trait::branch) || step.is(Trait::message)) continue;
    for (const Use& use : cfg.uses_of(step)) {
      if (use.code != exec_code && use.code != exec_code + 1) continue;
      if (step.is(Trait::saves_exec) && use.dwords * 32U != lanes) {
        reporter.at(step.offset, Severity::error, "wave-size",
                    format("{} is for wave{}, but the descriptor asks for wave{}", step.mnemonic(), 96 - lanes, lanes));
        return;
      }
      if (use.end() == exec_code + 1 && use.is(Role::written) && low_only == nullptr) low_only = &step;
      if (use.dwords == 2 && use.is(Role::written) && wide == nullptr) wide = &step;
      names_high_half = names_high_half || use.end() == exec_code + 2;
    }
  }
  if (lanes == 64 && low_only != nullptr && !names_high_half) {
    reporter.at(low_only->offset, Severity::warning, "wave-size",
                "only the low half of EXEC is ever set, but the descriptor asks for wave64");
  } else if (lanes == 32 && wide != nullptr && low_only == nullptr) {
    reporter.at(wide->offset, Severity::warning, "wave-size",
                "EXEC is only ever set as 64 bits, but the descriptor asks for wave32");
  }
}

// Loads with a constant offset, as long as the kernarg pointer is where the kernel got it.
void check_argument_loads(const Cfg& cfg, unsigned pointer_code, std::uint64_t size, Reporter& reporter) {
  if (!cfg.has_entry()) return;
  const Use pointer{std::uint16_t(pointer_code), 0, 2};
  const Block& entry = cfg.blocks[cfg.entry_block];
  for (std::uint32_t i = entry.first; i < entry.end && entry.predecessors.empty(); ++i) {
    const Step& step = cfg.steps[i];
    const std::span<const Use> uses = cfg.uses_of(step);
    if (step.is(Trait::smem) && step.is(Trait::load) && uses.size() == 2 && uses[1].code == pointer.code &&
        uses[1].dwords == 2) {
      const Instruction instruction = cfg.instruction(step);
      const Slot* slot = find_slot(pattern_of(step.form), SlotName::offset);
      const std::int64_t offset =
          slot == nullptr ? 0 : read_number(instruction, *slot) * (step.is(Trait::dword_offset) ? 4 : 1);
      if (offset >= std::int64_t(size)) {
        reporter.at(step.offset, Severity::warning, "kernarg",
                    format("this loads from byte {} of a kernarg segment of {} bytes", offset, size));
      }
    }
    if (step.exit == Exit::call ||
        std::ranges::any_of(uses, [&](const Use& use) { return use.is(Role::written) && use.overlaps(pointer); })) {
      return;
    }
  }
}

void check_scratch(const Cfg& cfg, const Allocation& allocation, Reporter& reporter) {
  if (allocation.has_scratch && allocation.has_stack) return;
  const auto first = std::ranges::find_if(cfg.steps, [](const Step& step) { return step.is(Trait::scratch); });
  if (first == cfg.steps.end()) return;
  reporter.at(
      first->offset, Severity::error, "scratch",
      format("this uses scratch memory, but the descriptor {}",
             allocation.has_stack ? "does not enable the private segment" : "has a private segment of 0 bytes"));
}

class MetadataCheck {
 public:
  MetadataCheck(std::vector<Problem>& problems, std::string_view name, Site site)
      : problems_(problems), name_(name), site_(site) {}

  void report(Severity severity, std::string_view rule, std::string message) {
    problems_.emplace_back(severity, rule, name_, Problem::About::metadata, site_, std::move(message));
  }

  void arguments(const KernelMetadata& kernel) {
    std::vector<const ArgumentMetadata*> sorted;
    const auto name_of = [&](const ArgumentMetadata* argument) {
      return format("argument {}{}", argument - kernel.arguments.data(),
                    argument->name.empty() ? "" : format(" ('{}')", argument->name));
    };
    for (const ArgumentMetadata& argument : kernel.arguments) {
      const std::uint64_t size = kernel.kernarg_segment_size;
      if (argument.offset <= size && argument.size <= size - argument.offset) {
        sorted.push_back(&argument);
        continue;
      }
      return report(Severity::error, "kernarg",
                    format("{} of '{}' has {} bytes at offset {}, but .kernarg_segment_size is {}", name_of(&argument),
                           name_, argument.size, argument.offset, size));
    }
    std::ranges::stable_sort(sorted, {}, &ArgumentMetadata::offset);
    for (std::size_t i = 1; i < sorted.size(); ++i) {
      if (sorted[i - 1]->offset + sorted[i - 1]->size > sorted[i]->offset) {
        return report(Severity::warning, "kernarg",
                      format("{} of '{}' overlaps {}", name_of(sorted[i]), name_, name_of(sorted[i - 1])));
      }
    }
  }

  void against(const Allocation& allocation, const KernelMetadata& kernel, const Target& target) {
    const unsigned fitting = largest_workgroup_for(allocation, target);
    if (kernel.required_workgroup_size == 0 && kernel.max_flat_workgroup_size > fitting && fitting != 0) {
      report(Severity::warning, "workgroup-size",
             format("the metadata of '{}' allows workgroups of {} work-items, but at most {} can be launched", name_,
                    kernel.max_flat_workgroup_size, fitting));
    }
    const unsigned lanes = allocation.wave32 ? 32 : 64;
    if (kernel.wavefront_size != 0 && kernel.wavefront_size != lanes) {
      report(Severity::error, "wave-size",
             format("the metadata of '{}' says wave{}, but its descriptor asks for wave{}", name_,
                    kernel.wavefront_size, lanes));
    }
    if (allocation.kernarg_size != 0 && allocation.kernarg_size < kernel.kernarg_segment_size) {
      report(Severity::warning, "kernarg",
             format("the metadata of '{}' has a kernarg segment of {} bytes, but its descriptor one of {}", name_,
                    kernel.kernarg_segment_size, allocation.kernarg_size));
    }
    if (allocation.lds_size != 0 && allocation.lds_size != kernel.group_segment_fixed_size) {
      report(Severity::warning, "metadata",
             format("the metadata of '{}' has {} bytes of LDS, but its descriptor {}", name_,
                    kernel.group_segment_fixed_size, allocation.lds_size));
    }
  }

 private:
  std::vector<Problem>& problems_;
  std::string_view name_;
  Site site_;
};

}  // namespace

void check_declarations(const Cfg& cfg, Reporter& reporter) {
  const Function& function = *cfg.function;
  if (function.has_stage && function.assembled_wave32 == !cfg.target().wave32) check_wave_size(cfg, reporter);
  if (!function.allocation) return;
  const Allocation& allocation = *function.allocation;
  RegisterCheck(cfg, allocation, reporter).check();
  check_scratch(cfg, allocation, reporter);
  if (has(cfg.target(), Feature::wave32)) check_wave_size(cfg, reporter);
  const std::uint64_t size =
      std::max(allocation.kernarg_size, function.metadata != nullptr ? function.metadata->kernarg_segment_size : 0);
  if (allocation.kernarg_pointer && size != 0) check_argument_loads(cfg, *allocation.kernarg_pointer, size, reporter);
}

void check_metadata(const Program& program, const std::function<bool(std::string_view)>& is_chosen,
                    std::vector<Problem>& problems) {
  tsl::robin_set<std::string_view> listed;
  for (const KernelMetadata& kernel : program.metadata) listed.insert(kernel.name);
  for (const Function& function : program.functions) {
    if (!function.allocation || !is_chosen(function.name)) continue;
    MetadataCheck check(problems, function.name, function.entry);
    if (function.metadata != nullptr) {
      check.arguments(*function.metadata);
      check.against(*function.allocation, *function.metadata, function.target);
    } else if (!listed.empty() && !listed.contains(function.name)) {
      check.report(Severity::warning, "metadata",
                   format("the metadata does not list '{}', so a runtime cannot launch it", function.name));
    }
  }
  for (const KernelSymbol& kernel : program.kernels) {
    const bool placed = kernel.section < program.sections.size() && !program.sections[kernel.section].bytes.empty();
    const bool is_launch_fault = program.linked && kernel.section == undefined_section;
    if (placed || is_launch_fault || !is_chosen(kernel.name)) continue;
    const bool elsewhere = !program.linked && kernel.section == undefined_section;
    problems.emplace_back(elsewhere ? Severity::warning : Severity::error, elsewhere ? "unfollowed" : "runs-off-end",
                          kernel.name, Problem::About::descriptor, Site{},
                          format("the descriptor of '{}' points to no code in this file", kernel.name));
  }
}

}  // namespace wavesmith::core
