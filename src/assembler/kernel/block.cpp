#include "assembler/kernel/block.hpp"

#include <elf.h>

#include <algorithm>

#include "assembler/kernel/directives.hpp"
#include "assembler/listing.hpp"
#include "base/spelling.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

using enum KernelField;

constexpr std::int64_t most_work_items = 1024, usual_work_items = 256;
constexpr std::int64_t keep_denormals = 3;

struct Blocks final : Extension {
  std::vector<KernelBlock> all;
  bool is_open = false;  // the last is

  void before_layout(Assembler& as) override {
    if (is_open) {
      report(as, Severity::error, all.back().descriptor.position, "this .kernel has no .end_kernel");
    } else {
      declare_kernels(as, all);
    }
  }
};

// A search for the target ends at a block as it does at code, and has no use for the rest.
bool is_passed_over(Assembler& as) {
  if (as.options.seeking_target == Seeking::no) return false;
  as.stopped = as.options.seeking_target == Seeking::until_code;
  read_rest(as);
  return true;
}

KernelBlock& open_block(Assembler& as) {
  require_quirk(as, Quirk::own_directives);
  auto& blocks = extension<Blocks>(as);
  if (!blocks.is_open) fail(as, as.directive, format("{} stands outside any .kernel block", as.directive));
  return blocks.all.back();
}

void require_head(Assembler& as, std::string_view name) {
  if (!as.in_kernel_head)
    fail(as, name, format("{} decides how a wave starts, so it must come before the kernel's code and labels", name));
}

void check_wave_size(Assembler& as, std::int64_t lanes, std::string_view where) {
  if (lanes != 32 && lanes != 64) fail(as, where, "a wave has 32 or 64 lanes");
  if (!has(as.target, lanes == 32 ? Feature::wave32 : Feature::wave64))
    fail(as, where, format("{} has no wave{} mode", processor_name(as.target), lanes));
  if (as.options.wave_size_given && as.options.target.wave32 != (lanes == 32))
    fail(as, where, format("this kernel is for wave{}, but the options ask for wave{}", lanes, 96 - lanes));
}

void read_workgroup(Assembler& as, KernelBlock& block) {
  const char* first = skip_space(as.at);
  const bool is_list = accept(as, '[');
  block.workgroup = {1, 1, 1};
  for (std::int64_t& side : block.workgroup) {
    side = read_number_within(as, "a workgroup's size", 1, most_work_items);
    if (!is_list || &side == &block.workgroup.back() || !accept(as, ',')) break;
  }
  if (is_list) expect(as, ']');
  block.largest_workgroup = block.workgroup[0] * block.workgroup[1] * block.workgroup[2];
  if (block.largest_workgroup > most_work_items) {
    fail(as, between(first, as.at),
         format("a workgroup has at most {} work-items, not {}", most_work_items, block.largest_workgroup));
  }
}

void read_options(Assembler& as, KernelBlock& block) {
  static constexpr std::string_view names[] = {"workgroup", "max_workgroup", "wave", "lds", "scratch"};
  std::vector<std::string_view> seen;
  while (accept(as, ',')) {
    const std::string_view name = read_name(as);
    if (std::ranges::find(names, name) == std::end(names))
      fail(as, name, format("a kernel's options are workgroup, max_workgroup, wave, lds and scratch, not '{}'", name));
    if (std::ranges::find(seen, name) != seen.end()) fail(as, name, format("this kernel already has {}", name));
    seen.push_back(name);
    if (name.ends_with("workgroup") && block.largest_workgroup != 0)
      fail(as, name, "a kernel has either a fixed workgroup or a max_workgroup");
    expect(as, '=');
    if (name == "workgroup") {
      read_workgroup(as, block);
    } else if (name == "max_workgroup") {
      block.largest_workgroup = read_number_within(as, "a workgroup's size", 1, most_work_items);
    } else if (name == "wave") {
      const Number lanes = read_number(as);
      check_wave_size(as, lanes.value, lanes.where);
      if (has_field(as.target, wavefront_size32))
        block.descriptor.settings.set(wavefront_size32, int(lanes.value == 32));
    } else {
      read_field_value(as, name == "lds" ? group_segment_fixed_size : private_segment_fixed_size, block.descriptor);
    }
  }
  if (!at_end(as)) fail_expected(as, "a comma and an option, such as workgroup=64");
}

void start_block(Assembler& as) {
  if (is_passed_over(as)) return;
  require_quirk(as, Quirk::own_directives, ".end_kernel");
  require_hsa(as, true, ".end_kernel");
  auto& blocks = extension<Blocks>(as);
  if (std::exchange(blocks.is_open, true)) {
    report(as, Severity::error, as.directive,
           format("the kernel '{}' has had no .end_kernel", blocks.all.back().descriptor.name));
    as.target.wave32 = blocks.all.back().outer_wave32;
  }
  // The block is open even if this line is faulty, so that its other lines bring no more errors.
  KernelBlock& block = blocks.all.emplace_back();
  block.descriptor = {.settings = default_settings(as.target), .position = position_of(as, as.directive)};
  block.descriptor.settings.values[unsigned(float_denorm_mode_32)] = keep_denormals;
  block.outer_wave32 = as.target.wave32;
  as.in_kernel_head = true;
  const std::string_view name = read_plain_name(as, "a kernel");
  block.descriptor.name = name;
  block.descriptor.position = position_of(as, name);
  read_options(as, block);
  if (block.largest_workgroup == 0) block.largest_workgroup = usual_work_items;
  const bool in_code = (as.sections[as.section].flags & SHF_EXECINSTR) != 0;
  enter_written_text(as,
                     format("{1}.globl {0}\n.type {0},@function\n.p2align 8\n{0}:\n", name, in_code ? "" : ".text\n"),
                     block.descriptor.position);
}

CodeMark mark_code(const Assembler& as) {
  const OpenSection& section = as.sections[as.section];
  return {section.size(), section.stretches.size(), as.fixups.size()};
}

void end_block(Assembler& as) {
  if (is_passed_over(as)) return;
  KernelBlock& block = open_block(as);
  extension<Blocks>(as).is_open = false;
  as.target.wave32 = block.outer_wave32;
  const std::string& name = block.descriptor.name;
  if (as.wave_size_stated) list(as, ".set .Lwavesmith.wave_size, {}", as.target.wave32 ? 32 : 64);
  if (std::exchange(as.in_kernel_head, false)) fail(as, as.directive, format("the kernel '{}' has no code", name));
  expect_end(as);
  if (as.section != block.section) {
    fail(as, as.directive,
         format("the kernel '{}' must end in the section that it started in, '{}'", name,
                as.sections[block.section].name));
  }
  end_stretch(as, label_here(as));
  block.end = mark_code(as);
  if (as.error_count != 0) return;
  enter_written_text(as, format(".L{0}.end:\n.size {0}, .L{0}.end-{0}\n", name), position_of(as, as.directive));
}

void add_argument(Assembler& as) {
  if (is_passed_over(as)) return;
  read_kernel_argument(as, open_block(as));
}

void add_input(Assembler& as) {
  if (is_passed_over(as)) return;
  KernelBlock& block = open_block(as);
  require_head(as, as.directive);
  read_kernel_input(as, block);
}

constexpr Directive table[] = {
    {".kernel", start_block}, {".arg", add_argument}, {".input", add_input}, {".end_kernel", end_block}};

bool is_setting(std::string_view name) { return name.starts_with(".amdhsa_") || name == forced_bits_directive; }

bool decides_start(std::string_view name) {
  if (name.starts_with(".amdhsa_user_sgpr_") || name.starts_with(".amdhsa_system_")) return true;
  const auto field = name.starts_with(".amdhsa_") ? find_kernel_field(name.substr(name.find('_') + 1)) : std::nullopt;
  return field == wavefront_size32 || field == private_segment_fixed_size || field == enable_private_segment ||
         field == uses_dynamic_stack;
}

// Whatever only chooses lines or gives names leaves the head open.
bool stays_in_head(Assembler& as) {
  const char* at = skip_space(as.at);
  const std::string_view word = word_at(at);
  if (word.empty()) return *at != '"';
  const char next = *skip_space(end_of(word));
  if (next == ':' || next == '=') return next == '=';
  const std::string name = lower_case(word);
  return is_macro(as, word) || is_setting(word) || name == ".set" || name == ".equ" || name == ".equiv" ||
         (moves_on(as, name) && name != ".incbin");
}

// A descriptor of another kernel may change the size that later code is read for, but not what a block has by default.
void choose_wave_size(Assembler& as, KernelBlock& block) {
  KernelSettings& settings = block.descriptor.settings;
  if (!has_field(as.target, wavefront_size32)) return;
  if (!settings.is_given(wavefront_size32))
    settings.set(wavefront_size32, int(as.wave_size_stated ? block.outer_wave32 : as.options.target.wave32));
  as.target.wave32 = settings[wavefront_size32] != 0;
  if (as.wave_size_stated) list(as, ".set .Lwavesmith.wave_size, {}", as.target.wave32 ? 32 : 64);
  if (has(as.target, Feature::wave64) && !block.descriptor.name.empty())
    declare_wave_size(as, symbol_named(as, block.descriptor.name), as.target.wave32);
}

}  // namespace

Directives kernel_block_directives() { return table; }

std::string_view read_plain_name(Assembler& as, std::string_view what) {
  const std::string_view name = read_name(as);
  const auto is_plain = [](char letter) { return continues_identifier(letter) && letter != '?'; };
  if (name.empty() || name[0] == '.' || is_digit(name[0]) || !std::ranges::all_of(name, is_plain))
    fail(as, name,
         format("the name of {} starts with a letter or '_', and goes on with those, digits, '.' and '$'", what));
  return name;
}

std::int64_t read_number_within(Assembler& as, std::string_view what, std::int64_t least, std::int64_t most) {
  const Number number = read_number(as);
  if (number.value < least || number.value > most)
    fail(as, number.where, format("{} must be from {} to {}, not {}", what, least, most, number.value));
  return number.value;
}

bool read_kernel_setting(Assembler& as, std::string_view name) {
  if (!is_setting(name) || !extension<Blocks>(as).is_open) return false;
  KernelDraft& descriptor = extension<Blocks>(as).all.back().descriptor;
  if (decides_start(name)) require_head(as, name);
  KernelSettings& settings = descriptor.settings;
  const auto field = read_field(as, name, descriptor);
  if (field == wavefront_size32) check_wave_size(as, settings[*field] != 0 ? 32 : 64, name);
  if (decides_start(name) && (settings.unknown & KernelSettings::bit(*field)) != 0 &&
      field != private_segment_fixed_size && field != uses_dynamic_stack)
    fail(as, name, format("{} decides how a wave starts, so its value must be known here", name));
  expect_end(as);
  return true;
}

bool start_kernel_code(Assembler& as) {
  if (reads_written_text(as) || stays_in_head(as)) return false;
  as.in_kernel_head = false;
  KernelBlock& block = extension<Blocks>(as).all.back();
  block.section = as.section;
  block.begin = mark_code(as);
  choose_wave_size(as, block);
  const std::string prologue = plan_inputs(as, block);
  if (!prologue.empty()) enter_written_text(as, prologue, block.descriptor.position);
  return !prologue.empty();
}

}  // namespace wavesmith::core
