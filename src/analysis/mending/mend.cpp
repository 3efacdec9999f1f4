// Inserting waits. The checks know what each instruction lacks, so this assembles, checks, takes their remedies and
// starts again, until nothing is left to take.
//
//   .macro square r                                 `as --insert-waits`      `fix`
//     v_mul_f32 \r, \r, \r                                                   vmcnt(0) before this line
//   .endm
//     global_load_dword v2, ...
//     global_load_dword v3, ...
//     square v2                                     vmcnt(1) before it
//     square v3                                     vmcnt(0) before it
//
// A *spot* is a place where something can be inserted. For `as` each instruction has its own. For `fix` a spot is a
// place in the main file, which all uses of a macro share, and an instruction from another file may have none. The
// remedy then moves up its block to the nearest spot.
//
// One remedy can make another needless: a wait for a load proves that its address was read, and any instruction is a
// wait state. So a round takes only the remedies of the earliest `Stage` that has any.
#include "analysis/mending/mend.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>

#include "analysis/findings.hpp"
#include "analysis/mending/distances.hpp"
#include "assembler/one_line.hpp"
#include "base/format.hpp"

namespace wavesmith::core {
namespace {

constexpr std::uint32_t no_spot = ~0U;
constexpr unsigned careful_rounds = 24, most_rounds = 64;
constexpr std::ptrdiff_t longest_move = 1024;  // instructions

enum class Stage : std::uint8_t { memory, other_waits, vector_slots, wait_states };

Stage stage_of(const Remedy& remedy) {
  for (unsigned i = 0; i < counter_count; ++i) {
    if (remedy.counts[i] != no_wait && !counter_rows[i].alu && !counter_rows[i].replay) return Stage::memory;
  }
  return remedy.wait_states != 0    ? Stage::wait_states
         : remedy.vector_slots != 0 ? Stage::vector_slots
                                    : Stage::other_waits;
}

// After the run, when the limit on errors can no longer end it.
void refuse(Assembler& as, Position position, std::string message) {
  as.diagnostics.push_back({Severity::error, location_of(as, position), std::move(message), call_notes(as, position)});
  ++as.error_count;
}

struct Spot {
  std::size_t offset = 0;  // in the main file
  std::uint32_t uses = 0;
};

struct Patch {
  Remedy remedy;
  std::string text;
  std::vector<Instruction> code;
};

// What the instructions of one spot lack.
struct Want {
  Remedy remedy;
  std::uint32_t uses = 0;
  bool differ = false;
};

using Wants = std::map<std::pair<Stage, std::uint32_t>, Want>;

class Mender {
 public:
  enum class Spots : std::uint8_t { instructions, lines };

  Mender(const AssemblyInput& input, std::string_view text, CheckOptions options, Spots kind)
      : input_(input), text_(text), options_(std::move(options)), kind_(kind) {
    options_.pedantic = true;
  }

  /// The unit of the last round. The findings are those that are left.
  Unit run(CheckReport& report) {
    for (unsigned round = 0;; ++round) {
      Unit unit = assemble(nullptr);
      if (unit.as->error_count != 0) return unit;
      if (round == 0) choose_spots(*unit.as);
      if (!has_same_instructions(*unit.as)) return unit;
      bool is_done = true;
      visit_assembled(unit.object, source_, display_name(input_), {}, [&](const LoadedProgram& loaded) {
        if (!rules_) rules_.emplace(loaded.target);
        is_done = !mend(loaded, round);
        if (is_done && unit.as->error_count == 0) report = check_object(loaded, options_, 1);
      });
      if (is_done) return unit;
    }
  }

  Unit assemble(TextBuffer* listing) {
    source_.restarted();
    source_.plan.assign(spot_of_.size(), {});
    for (std::size_t i = 0; i < spot_of_.size(); ++i) {
      if (const auto patch = patches_.find(spot_of_[i]); patch != patches_.end()) source_.plan[i] = patch->second.code;
    }
    return assemble_unit(input_, text_, options_.input, &source_, listing);
  }

  /// By their offsets in the main file.
  [[nodiscard]] std::map<std::size_t, std::string_view> lines() const {
    std::map<std::size_t, std::string_view> result;
    for (const auto& [spot, patch] : patches_) result[spots_[spot].offset] = patch.text;
    return result;
  }

  [[nodiscard]] const Inserter& source() const { return source_; }

 private:
  // Code from another file has the spot of the call or the `.include`, if it is the first to come of that.
  [[nodiscard]] std::optional<std::size_t> offset_for(Assembler& as, Position position, Position before) const {
    for (;; position = as.calls[position.call].site) {
      const auto offset = std::uintptr_t(written_at(as, position)) - std::uintptr_t(text_.data());
      if (offset < text_.size()) return offset;
      if (position.call == 0) return std::nullopt;
      for (std::uint32_t call = before.call; call != 0; call = as.calls[call].site.call) {
        if (call == position.call) return std::nullopt;
      }
    }
  }

  void choose_spots(Assembler& as) {
    std::map<std::size_t, std::uint32_t> known;
    Position before;
    for (const Written& each : source_.written()) {
      forms_.push_back(each.form);
      auto spot = std::uint32_t(spots_.size());
      const auto offset = kind_ == Spots::lines ? offset_for(as, each.position, before) : 0;
      if (kind_ == Spots::lines) spot = offset ? known.try_emplace(*offset, spot).first->second : no_spot;
      if (offset && spot == spots_.size()) spots_.push_back({*offset});
      if (offset) ++spots_[spot].uses;
      spot_of_.push_back(spot);
      before = each.position;
    }
  }

  bool has_same_instructions(Assembler& as) const {
    const std::span<const Written> written = source_.written();
    const auto [ours, theirs] = std::ranges::mismatch(written, forms_, {}, &Written::form);
    if (ours == written.end() && theirs == forms_.end()) return true;
    refuse(as, ours != written.end() ? ours->position : Position{},
           "the code from here on depends on the size of earlier code, which waits would change");
    return false;
  }

  // Returns whether anything was added.
  bool mend(const LoadedProgram& loaded, unsigned round) {
    Distances distances;
    Wants wants;
    CfgBuilder builder(loaded.program, Coverage::all_that_may_run);
    for (const Function& function : loaded.program.functions) {
      const Cfg& cfg = builder.build(function);
      distances.add(source_, cfg);
      // A remedy that is not taken must not count as if it were.
      if (!gather(loaded, cfg, Purpose::mending, wants)) gather(loaded, cfg, Purpose::reporting, wants);
    }
    distances.finish(source_, loaded.program);
    if (round == 0) {
      original_ = std::move(distances);
    } else {
      std::vector<Problem> broken = distances.broken_since(original_);
      broken.resize(std::min<std::size_t>(broken.size(), options_.input.limits.errors));
      for (Problem& each : broken) refuse(source_.assembler(), source_.position_of(each.site), std::move(each.message));
      if (source_.assembler().error_count != 0) return false;
    }
    return round < most_rounds && take(wants, round < careful_rounds, loaded.target);
  }

  // Returns false if some remedies can't be taken, and there are no others.
  bool gather(const LoadedProgram& loaded, const Cfg& cfg, Purpose purpose, Wants& wants) {
    bool has_left = false, has_taken = false;
    for (Problem& problem : check_function(cfg, *rules_, purpose)) {
      if (problem.remedy == Remedy()) continue;
      const std::uint32_t spot = is_allowed(loaded, options_, problem) ? no_spot : place(cfg, problem);
      (spot == no_spot ? has_left : has_taken) = true;
      if (spot == no_spot) continue;
      Want& want = wants[{stage_of(problem.remedy), spot}];
      want.differ |= want.uses++ != 0 && want.remedy != problem.remedy;
      want.remedy.unite(problem.remedy);
    }
    return has_taken || !has_left;
  }

  std::uint32_t place(const Cfg& cfg, Problem& problem) {
    const Step* const last = cfg.step_at(problem.fix_site.value_or(problem.site).offset);
    const auto block = std::ranges::upper_bound(cfg.blocks, last - cfg.steps.data(), {}, &Block::first) - 1;
    for (const Step* step = last; last - step < longest_move; --step) {
      const std::optional<std::uint32_t> number = source_.number_at({problem.site.section, step->offset});
      const bool is_written = number && step->offset <= source_.written()[*number].place.offset;
      if (is_written && spot_of_[*number] != no_spot && clause_of(cfg, *step) == nullptr)
        return move_remedy(*rules_, problem, *step) ? spot_of_[*number] : no_spot;
      if (step == &cfg.steps[block->first]) break;
    }
    return no_spot;
  }

  // A shared spot gives some uses more than they asked for, which may serve later instructions too. So those get
  // another look first, as long as that does not take too many rounds.
  bool take(const Wants& wants, bool careful, const Target& target) {
    std::optional<Stage> taken;
    for (const auto& [key, want] : wants) {
      const auto [stage, spot] = key;
      if (taken && stage != *taken) break;
      Patch& patch = patches_[spot];
      Remedy remedy = patch.remedy;
      remedy.unite(want.remedy);
      remedy.wait_states = patch.remedy.wait_states + want.remedy.wait_states;
      remedy.vector_slots = patch.remedy.vector_slots + want.remedy.vector_slots;
      if (remedy == patch.remedy) continue;
      patch = {remedy, rules_->text_of(remedy)};
      for (const auto line : std::views::split(patch.text, '\n'))
        patch.code.push_back(encoded({line.begin(), line.end()}, target));
      taken = stage;
      if (careful && spots_[spot].uses > 1 && (want.differ || want.uses < spots_[spot].uses)) break;
    }
    return taken.has_value();
  }

  const Instruction& encoded(const std::string& line, const Target& target) {
    const auto found = encoded_.find(line);
    return (found != encoded_.end() ? found : encoded_.emplace(line, assemble_line(line, target)).first)->second;
  }

  const AssemblyInput& input_;
  std::string_view text_;
  CheckOptions options_;
  Spots kind_;
  Inserter source_;
  std::optional<RuleTable> rules_;
  Distances original_;
  std::vector<std::uint16_t> forms_;    // of each instruction
  std::vector<std::uint32_t> spot_of_;  // likewise
  std::vector<Spot> spots_;             // in the order of their first instructions
  std::map<std::uint32_t, Patch> patches_;
  std::map<std::string, Instruction> encoded_;
};

// New lines take the indentation and the line end of the one that they go before. A label there stays in front of them.
void write_lines(std::string_view text, const std::map<std::size_t, std::string_view>& lines, FixedSource& result) {
  std::size_t done = 0;
  std::uint32_t number = 1;
  for (const auto& [offset, patch] : lines) {
    const std::string_view passed = text.substr(done, offset - done);
    result.source += passed;
    number += std::uint32_t(std::ranges::count(passed, '\n'));
    done = offset;
    std::string indent(text.substr(0, offset).substr(text.substr(0, offset).rfind('\n') + 1));
    if (indent.starts_with("\ufeff")) indent.erase(0, 3);
    std::ranges::replace_if(indent, [](char byte) { return byte != '\t'; }, ' ');
    const std::size_t end = std::min(text.find('\n', offset), text.rfind('\n'));
    const bool has_return = end != std::string_view::npos && end != 0 && text[end - 1] == '\r';
    for (const auto line : std::views::split(patch, '\n'))
      result.source.append(line.begin(), line.end()).append(has_return ? "\r\n" : "\n").append(indent);
    result.insertions.push_back({number, std::string(patch)});
  }
  result.source += text.substr(done);
}

// A line can mean something else where it lands, as under a macro that has a wait's name.
void compare_code(const Unit& planned, const Inserter& source, const Unit& actual) {
  Assembler& as = *planned.as;
  if (actual.as->error_count != 0) {
    const auto error = std::ranges::find(actual.as->diagnostics, Severity::error, &Diagnostic::severity);
    return refuse(as, {}, format("with its waits as lines the source would not assemble: {}", error->message));
  }
  for (const Written& each : source.written()) {
    const auto bytes = [&](const Assembler& from) {
      const bool exists = each.start.section < from.sections.size() &&
                          each.place.offset + 4 <= from.sections[each.start.section].bytes.size();
      return exists ? Bytes(from.sections[each.start.section].bytes.data() + each.start.offset,
                            each.place.offset + 4 - each.start.offset)
                    : Bytes();
    };
    if (!std::ranges::equal(bytes(as), bytes(*actual.as)))
      return refuse(
          as, each.position,
          "with its waits as lines the source would have other code here; 'as --insert-waits' can insert them");
  }
}

}  // namespace

Unit assemble_with_waits(const AssemblyInput& input, std::string_view text, const AssembleOptions& options,
                         TextBuffer* listing) {
  Mender mender(input, text, {options}, Mender::Spots::instructions);
  CheckReport report;
  Unit unit = mender.run(report);
  // Without `check`, only what leaves the waits in doubt is of interest.
  if (!options.check)
    std::erase_if(report.findings, [](const Finding& finding) { return !concerns_waits(finding.rule); });
  add_findings(*unit.as, std::move(report));
  if (listing == nullptr || unit.as->error_count != 0) return unit;
  Unit listed = mender.assemble(listing);
  if (listed.as->error_count == 0) listed.as->diagnostics = std::move(unit.as->diagnostics);
  return listed;
}

FixedSource fix_source(const AssemblyInput& input, const FixOptions& options) {
  require_rules(options.allowed_rules);
  const InputFile file = open_source(input);
  Mender mender(input, file.text(), {.input = options.input, .allowed_rules = options.allowed_rules},
                Mender::Spots::lines);
  CheckReport report;
  const Unit unit = mender.run(report);
  Assembler& as = *unit.as;
  add_findings(as, std::move(report));
  FixedSource result;
  if (as.error_count == 0) write_lines(file.text().substr(0, file.original_size()), mender.lines(), result);
  if (!result.insertions.empty()) {
    const InputFile fixed = InputFile::source_from(result.source);
    compare_code(unit, mender.source(), assemble_unit(input, fixed.text(), options.input));
  }
  if (as.error_count != 0) result = {};
  result.ok = as.error_count == 0;
  result.diagnostics = std::move(as.diagnostics);
  result.files = std::move(as.dependencies);
  return result;
}

}  // namespace wavesmith::core
