// The assembler reads a source once, and emits bytes as it goes. What it can't know yet is left for two later steps.
//
//       s_branch done        a *fixup*: the instruction is emitted with a hole, and the expression is kept
//       .fill count, 4       a *fragment*: `count` is set further down, so the size is not known
//     done:                  a label: a place between fragments, which is not yet an offset
//       .quad table          a fixup again, for a symbol that this source never defines
//
// 1. run_statements (statement_loop.cpp) takes statements from a stack of files and macro expansions (input/), and
//    hands each to a directive (directives/) or to the matcher (syntax/matcher.cpp). A line that was seen before comes
//    from a cache (cache/).
// 2. lay_out (layout.cpp) sizes the fragments, in rounds until none changes, and then every label has its offset.
//    An instruction's size never waits for layout, so most sources have no fragment and nothing moves.
// 3. build_object (build_object.cpp) evaluates the fixups. `done` has become a number, which fills its hole; `table`
//    has not, and becomes a relocation for the linker.
//
// Parts with state of their own, such as DWARF, are `Extension`s, which are called before and after layout. An error
// abandons its statement and reading goes on, but no later step runs.
#include "assembler/assembler.hpp"

#include <elf.h>

#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "base/stack.hpp"
#include "syntax/source_format.hpp"

namespace wavesmith::core {
namespace {

// Room that is reserved and never touched costs nothing, but growing would copy and touch everything twice.
void reserve_tables(Assembler& as, std::size_t source_size) {
  const std::size_t guess = 64 + source_size / 128;
  as.symbols.reserve(guess);
  as.nodes.reserve(guess);
  as.fixups.reserve(guess / 2);
  // This one is cleared, so it starts no larger than a megabyte.
  as.symbol_names = NameIndex(std::bit_ceil(std::clamp<std::size_t>(source_size / 256, 256, 1 << 17)));
  as.sections.reserve(8);
  as.symbols.add({});
  as.nodes.add({});
  as.sections.emplace_back();
  as.calls.emplace_back();
}

void start(Assembler& as, const std::string& name, std::string_view text) {
  reserve_tables(as, text.size());
  enter_source(as, as.sources[add_source(as, name, text, {})], {});
  register_directives(as);
  if (as.options.no_exec_stack) section_named(as, ".note.GNU-stack", SHT_PROGBITS, 0);
  if (!as.options.no_initial_section) {
    as.section = section_named(as, ".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR);
    as.sections[as.section].alignment = 4;
  }
  define_target_symbols(as);
  for (const auto& [symbol, value] : as.options.symbols) {
    const SymbolId id = symbol_named(as, symbol);
    as.symbols[id].assignable = true;
    assign(as, symbol, constant(value), true);
  }
  if (as.options.debug.generate) start_source_debug_info(as);
}

void refuse_unknown_format(Assembler& as, SourceFormat stated) {
  if (stated.statement.empty() || (stated.version != 0 && stated.version <= current_source_format)) return;
  report(as, Severity::error, position_of(as, stated.statement),
         format("this source has format {}, but this Wavesmith reads only formats 1 to {}; use a newer one",
                stated.statement.substr(source_format_comment.size()), current_source_format));
  throw AbandonAssembly();
}

// A hook may make another extension, so the list can grow.
void run_hooks(Assembler& as, void (Extension::*hook)(Assembler&)) {
  for (std::size_t i = 0; i < as.extensions.size(); ++i) {  // NOLINT(modernize-loop-convert)
    (*as.extensions[i].second.*hook)(as);
  }
}

void finish(Unit& unit) {
  Assembler& as = *unit.as;
  as.statement = nullptr;
  as.depth = 1;
  if (!as.conditionals.empty() && !as.stopped) {
    const Position position = as.conditionals.back().position;
    report(as, Severity::error, position,
           position.at != nullptr ? "this conditional has no .endif" : "a conditional in a macro has no .endif");
  }
  if (as.error_count != 0) return;
  run_hooks(as, &Extension::before_layout);
  if (as.listing != nullptr) return;
  lay_out(as);
  if (as.error_count != 0) return;
  run_hooks(as, &Extension::after_layout);
  unit.object = build_object(as);
}

Unit run(const std::string& name, std::string_view text, AssemblerOptions options, TextBuffer* listing) {
  const SourceFormat stated = has(options.target, Quirk::own_directives) ? read_source_format(text) : SourceFormat{};
  Dialect& dialect = options.target.dialect;
  dialect = dialect.with(Layer::recovered, stated.version != 0).with(Layer::format1, stated.version == 1);
  Unit unit{std::make_unique<Assembler>(std::move(options))};
  unit.as->listing = listing;
  try {
    start(*unit.as, name, text);
    refuse_unknown_format(*unit.as, stated);
    run_statements(*unit.as);
    if (unit.as->options.seeking_target == Seeking::no) finish(unit);
  } catch (const AbandonAssembly&) {   // NOLINT(bugprone-empty-catch): the error is among the diagnostics
  } catch (const AbandonStatement&) {  // NOLINT(bugprone-empty-catch): likewise
  }
  return unit;
}

bool declares(const Unit& unit, bool wave32) {
  return std::ranges::any_of(unit.as->declared_waves, [&](const auto& kernel) { return kernel.second == wave32; });
}

// A descriptor follows its kernel's code, so only a whole run can tell which wave size that code needed.
Unit run_with_declared_waves(const std::string& name, std::string_view text, AssemblerOptions options) {
  Unit unit = run(name, text, options, nullptr);
  const bool other = !options.target.wave32;
  if (unit.as->wave_size_stated) return unit;
  if (unit.as->declared_waves.empty() && unit.as->error_count > options.limits.errors) {
    // The wrong size may be why the run never got to a descriptor.
    AssemblerOptions guess = options;
    guess.target.wave32 = other;
    guess.observer = nullptr;
    if (Unit second = run(name, text, std::move(guess), nullptr); declares(second, other)) unit = std::move(second);
  }
  if (!declares(unit, other)) return unit;
  if (declares(unit, !other)) {
    options.kernel_waves = unit.as->declared_waves;
  } else {
    options.target.wave32 = other;
  }
  unit = {};
  if (options.observer != nullptr) options.observer->restarted();
  return run(name, text, std::move(options), nullptr);
}

Unit run_in_right_mode(const std::string& name, std::string_view text, AssemblerOptions options, TextBuffer* listing) {
  const bool free_choice = has(options.target, Quirk::source_chooses_wave_size) && !options.wave_size_given &&
                           has(options.target, Feature::wave32) && has(options.target, Feature::wave64);
  if (!free_choice) return run(name, text, std::move(options), listing);
  if (listing == nullptr) return run_with_declared_waves(name, text, std::move(options));
  // Text can't be taken back, so a run without it finds the wave sizes.
  InstructionObserver* const observer = std::exchange(options.observer, nullptr);
  options = AssemblerOptions(run_with_declared_waves(name, text, std::move(options)).as->options);
  options.observer = observer;
  return run(name, text, std::move(options), listing);
}

struct NoSink final : Sink {
  void write(Bytes /*bytes*/) override {}
};

using Lines = std::set<std::pair<std::string_view, std::uint32_t>>;

Lines faulty_lines(const Assembler& as) {
  Lines lines;
  for (const Diagnostic& each : as.diagnostics) {
    if (each.severity == Severity::error && each.location.line != 0)
      lines.emplace(each.location.file, each.location.line);
  }
  return lines;
}

// Only a second run can tell whether the old rule cures an error, and that it breaks no other line instead.
[[gnu::cold]] void suggest_old_altmacro(const std::string& name, std::string_view text, Assembler& as) {
  AssemblerOptions options = as.options;
  options.target.dialect = options.target.dialect.with(Layer::old_altmacro);
  options.observer = nullptr;
  NoSink nowhere;
  TextBuffer listing(nowhere);
  const Unit old = run_in_right_mode(name, text, std::move(options), as.listing != nullptr ? &listing : nullptr);
  const Lines now = faulty_lines(as), then = faulty_lines(*old.as);
  const bool saw_all = as.error_count <= as.options.limits.errors;
  if (old.as->error_count > as.options.limits.errors || (saw_all && !std::ranges::includes(now, then))) return;
  for (Diagnostic& each : as.diagnostics) {
    if (each.severity != Severity::error || each.location.line == 0 ||
        then.contains({each.location.file, each.location.line}))
      continue;
    each.message += format(
        " (under .altmacro a parameter is substituted even without its backslash; {} turns that off, and cures this "
        "error)",
        old_altmacro_flag);
    return;
  }
}

}  // namespace

Unit assemble_source(const std::string& name, std::string_view text, AssemblerOptions options, TextBuffer* listing) {
  Unit unit;
  with_ample_stack([&] {
    unit = run_in_right_mode(name, text, std::move(options), listing);
    Assembler& as = *unit.as;
    if (as.error_count != 0 && as.used_bare_names) suggest_old_altmacro(name, text, as);
    if (as.options.observer != nullptr && as.error_count == 0 && listing == nullptr) as.options.observer->finished(as);
  });
  return unit;
}

Unit seek_target(const std::string& name, std::string_view text, AssemblerOptions options, Seeking how_far) {
  options.seeking_target = how_far;
  options.observer = nullptr;
  options.debug.generate = false;
  Unit unit;
  with_ample_stack([&] { unit = run(name, text, std::move(options), nullptr); });
  return unit;
}

}  // namespace wavesmith::core
