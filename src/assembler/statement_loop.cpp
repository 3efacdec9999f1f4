// The loop over statements: labels, assignments, macro calls, directives and instructions.
#include <elf.h>

#include "assembler/assembler.hpp"
#include "assembler/cache/instruction_cache.hpp"
#include "assembler/cache/known_branches.hpp"
#include "assembler/directives/recovered.hpp"
#include "assembler/input/preprocessor.hpp"
#include "assembler/kernel/directives.hpp"
#include "assembler/listing.hpp"
#include "base/spelling.hpp"
#include "isa/tables.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

class Loop final : ExpressionReader {
 public:
  explicit Loop(Assembler& as)
      : as_(as),
        long_statement_(std::min<std::uint64_t>(256, as.options.limits.line_length)),
        watched_(as.listing != nullptr || as.options.observer != nullptr),
        pads_branches_(value_of(as.target, Property::faulty_branch_distance) != 0),
        has_banks_(has(as.target, Feature::high_vgprs)) {}

  void run() {
    while (!as_.stopped) {
      if (as_.at >= as_.end) {
        if (!continue_after_text(as_)) return;
      } else if (as_.skipping) {
        skip_false_branch(as_);
      } else if (!as_.in_kernel_head || !start_kernel_code(as_)) [[likely]] {
        statement();
      }
    }
  }

 private:
  bool read(const char*& at, bool primary, ExpressionValue& value, SyntaxError& error) override {
    return parse_expression(as_, at, primary, value, error);
  }

  // A compiler indents with one tab.
  static const char* skip_indent(const char* at) { return *at == '\t' && at[1] > ' ' ? at + 1 : skip_blanks(at); }

  // The hardware does not fetch ahead across pages.
  static void prefetch(const char* at) { __builtin_prefetch(at + 512, 0, 3); }

  static bool may_start_mnemonic(char character) { return (character | 0x20) >= 'a' && (character | 0x20) <= 'z'; }

  void statement() {
    prefetch(as_.at);
    const char* at = skip_indent(as_.at);
    if (may_start_mnemonic(*at) && cache_.is_ready_for(as_.target)) {
      at = emit_known_lines(at);
      if (at == nullptr) return;
    }
    if (*at == ';' || *at == '\n') {
      as_.at = *at == '\n' ? at + 1 : next_line(at);
      return;
    }
    const char* after = word_end(at);
    if (after == at || is_digit(*at) || *after == '@') [[unlikely]] {
      unusual_statement(at);
    } else {
      as_.statement = at;
      named_statement(between(at, after), after);
    }
  }

  [[gnu::always_inline]] void named_statement(std::string_view name, const char* after) {
    as_.at = after;
    const char* next = skip_space(after);
    if (*next == ':') {
      as_.at = next + 1;
      missed_end_ = nullptr;
      label(name);
    } else if (*next == '=' && next[1] != '=') {
      as_.at = next + 1;
      read_assignment(as_, name, true);
    } else if (!as_.macro_names.empty() && call_macro(as_, name)) {
      return;
    } else if (name[0] == '.') {
      if (as_.options.seeking_target != Seeking::no && name == ".amd_amdgpu_isa") name = ".amdgcn_target";
      run_directive(as_, name);
      if (as_.statement == nullptr) return;
    } else {
      instruction(name);
    }
    if (std::uint64_t(as_.at - as_.statement) > long_statement_) [[unlikely]]
      check_length(as_.statement);
    if (*as_.at == '\n') ++as_.at;
  }

  [[gnu::cold]] void check_length(const char* statement) {
    // Byte for byte, lists and expressions are the slowest text to read.
    if (as_.expansion_depth != 0 && as_.at > statement) as_.expanded_bytes += 16 * std::uint64_t(as_.at - statement);
    const std::uint64_t limit = as_.options.limits.line_length;
    if (std::uint64_t(as_.at - statement) <= limit || std::uint64_t(next_line(statement) - statement) <= limit) return;
    fail_limit(as_, position_of(as_, token_at(statement)), "this line is too long", "line_length", limit);
  }

  [[gnu::noinline]] void unusual_statement(const char* at) {
    if (at_statement_end(at) || *at == '#') {
      if (*at == '#') hash_comment(at);
      as_.at = next_line(at);
      return;
    }
    as_.statement = as_.at = at;
    if (at[0] == '/' && at[1] == '*') {
      as_.at = skip_block_comment(at);
    } else if (is_digit(*at)) {
      numbered_label_statement();
    } else if (*at == '"' || continues_identifier(*at)) {
      const std::string_view name = read_name(as_);
      if (name.empty()) fail(as_, token_at(at), "a name cannot be empty");
      named_statement(name, as_.at);
    } else {
      fail_expected(as_, "an instruction, a directive or a label");
    }
  }

  void hash_comment(const char* at) {
    note_line_marker(as_, at);
    const bool follows_label = as_.statement != nullptr && as_.at[-1] == ':';
    if (!follows_label) refuse_preprocessor_line(as_, at);
  }

  void numbered_label_statement() {
    NumberToken number;
    SyntaxError error;
    const char* first = as_.at;
    if (!scan_number(as_.at, number, error) || number.real || !accept(as_, ':')) {
      as_.at = first;
      fail_expected(as_, "an instruction, a directive or a label");
    }
    const SymbolId id = define_numbered_label(as_, std::uint64_t(number.value));
    if (as_.listing != nullptr) list_label(as_, id);
  }

  [[gnu::noinline]] void label(std::string_view name) {
    if (name == ".") fail(as_, name, "'.' is the current place, so it cannot be a label");
    const SymbolId id = symbol_named(as_, name);
    define_label(as_, id, name);
    if (name.size() > 4 && name.starts_with(".Lpc") && is_digit(name[4]) && has(as_, Quirk::pc_labels))
      bind_pc_label(as_, name);
    if (as_.symbols[id].type == STT_FUNC && as_.symbols[id].kind == SourceSymbol::Kind::label) end_stretch(as_, id);
    if (as_.label_hook != nullptr) as_.label_hook->at_label(as_, find_symbol(as_, name), name);
    if (as_.listing != nullptr) list_label(as_, id);
    if (const WaveSizes& waves = as_.options.kernel_waves; !waves.empty()) {
      if (const auto kernel = waves.find(name); kernel != waves.end()) as_.target.wave32 = kernel->second;
    }
  }

  // The loop that most lines of a large source take, with all that it changes in local variables. It stops at a line
  // that needs more than its bytes appended, and returns that line's first character, or null at the end of the text.
  [[gnu::noinline]] const char* emit_known_lines(const char* at) {
    OpenSection& section = as_.sections[as_.section];
    const RegisterCounts counts = as_.register_counts;
    const std::uint64_t limit = as_.options.limits.section_size;
    const std::size_t room = std::min(section.bytes.spare(), limit - std::min(limit, as_.output_size));
    if (!section.has_instructions || as_.instruction_hook != nullptr || counts.agprs != 0 ||
        room < max_instruction_size)
      return at;
    const std::int64_t sgprs = as_.symbols[counts.sgprs].value, vgprs = as_.symbols[counts.vgprs].value;
    std::uint8_t* const first = section.bytes.data() + section.bytes.size();
    const std::uint8_t* const last = first + room - max_instruction_size;
    std::uint8_t* out = first;
    // All three files' ends are raised by one vector instruction. The fourth lane is whatever follows in the record.
    using Ends = std::int16_t __attribute__((vector_size(8)));
    Ends highest{};
    do {
      prefetch(at);
      const std::string_view line = between(at, find_newline(at));
      const std::uint32_t hash = hash_line(line);
      const InstructionCache::Record* known = cache_.find(as_, line, hash);
      if (known == nullptr) {
        missed_end_ = end_of(line);
        missed_hash_ = hash;
        break;
      }
      if (known->consumed != line.size() || known->registers.sgprs > sgprs || known->registers.vgprs > vgprs) break;
      const auto ends =
          load<Ends>(reinterpret_cast<const char*>(known) + offsetof(InstructionCache::Record, registers));
      highest = highest > ends ? highest : ends;
      store(out, known->bytes);
      out += known->size;
      at = end_of(line) + 1;
      if (at >= as_.end) {
        as_.statement = line.data();
        as_.at = std::exchange(at, nullptr);
        break;
      }
      at = skip_indent(at);
    } while (may_start_mnemonic(*at) && out <= last);
    section.bytes.extend(out - first);
    section.registers = highest_of(section.registers,
                                   {std::uint16_t(highest[0]), std::uint16_t(highest[1]), std::uint16_t(highest[2])});
    as_.output_size += out - first;
    return at;
  }

  static const char* comment_or_line_end(const char* at) {
    for (;; ++at) {
      at = find_first<'\n', ';', '/'>(at);
      if (at[0] != '/' || at[1] == '/') return at;
    }
  }

  void instruction(std::string_view mnemonic) {
    if (!cache_.is_ready_for(as_.target)) return new_instruction(mnemonic, {}, 0);
    const char* const missed_end = std::exchange(missed_end_, nullptr);
    if (as_.at[0] == ' ' && as_.at[1] == '.' && emit_known_branch(mnemonic)) return;
    const std::string_view line = between(mnemonic.data(), comment_or_line_end(as_.at));
    if (missed_end == end_of(line)) return new_instruction(mnemonic, line, missed_hash_);
    const std::uint32_t hash = hash_line(line);
    const InstructionCache::Record* known = cache_.find(as_, line, hash);
    if (known == nullptr) return new_instruction(mnemonic, line, hash);
    as_.at = line.data() + known->consumed;
    announce(known->registers, mnemonic);
    emit(known->bytes, known->size);
  }

  bool emit_known_branch(std::string_view mnemonic) {
    const std::string_view label = between(as_.at + 1, word_end(as_.at + 1));
    as_.symbol_names.prefetch(label);
    const Instruction* known = branches_.find(mnemonic);
    if (known == nullptr || !label.starts_with(".L") || *end_of(label) != '\n') return false;
    const SymbolId id = symbol_named(as_, label);
    if (!is_undefined(as_.symbols[id]) && as_.symbols[id].kind != SourceSymbol::Kind::label) return false;
    as_.at = end_of(label);
    const OperandFixup fixup{
        .deferred = reference(as_, id).deferred, .kind = OperandFixup::Kind::branch, .where = label};
    announce({}, mnemonic);
    emit_with_fixup(*known, fixup);
    return true;
  }

  // `line` is empty unless the cache is in use.
  [[gnu::noinline]] void new_instruction(std::string_view mnemonic, std::string_view line, std::uint32_t hash) {
    if (as_.options.seeking_target != Seeking::no) [[unlikely]] {
      as_.stopped = as_.options.seeking_target == Seeking::until_code;
      as_.at = statement_end(as_.at);
      return;
    }
    if (watched_) [[unlikely]]
      insert_before(mnemonic);
    const std::size_t nodes = as_.nodes.size();
    as_.symbols_read_count = 0;
    ParsedInstruction& parsed = parsed_;
    if (!parse_instruction(mnemonic, as_.at, as_.target, {gives_advice(as_)}, this, parsed, error_)) [[unlikely]] {
      refuse(mnemonic);
      return;
    }
    const RegisterEnds registers{parsed.sgpr_end, parsed.vgpr_end, parsed.agpr_end};
    if (parsed.warning != nullptr) [[unlikely]]
      report(as_, Severity::warning, parsed.warning_place, parsed.warning);
    // Without a new node, the line named nothing but constants.
    if (parsed.warning == nullptr && !line.empty() && as_.nodes.size() == nodes &&
        as_.symbols_read_count <= as_.symbols_read.size()) {
      cache_.add(as_, line, hash, as_.at, parsed.instruction, registers,
                 {as_.symbols_read.data(), as_.symbols_read_count});
    }
    announce(registers, mnemonic);
    if (has_banks_ && has_trait(parsed.instruction.form, Trait::salu))
      as_.sets_vgpr_banks |= has_trait(parsed.instruction.form, Trait::sets_banks);
    if (watched_) [[unlikely]] {
      show(parsed, mnemonic);
    } else {
      cache_.count_line();
    }
    if (parsed.fixup.deferred != 0) {
      if (parsed.fixup.kind == OperandFixup::Kind::branch && parsed.fixup.where.data() == end_of(mnemonic) + 1 &&
          end_of(parsed.fixup.where) == as_.at) {
        branches_.add(mnemonic, parsed.instruction);
      }
      emit_with_fixup(parsed.instruction, parsed.fixup);
    } else {
      emit(parsed.instruction.bytes, parsed.instruction.size);
    }
  }

  [[gnu::always_inline]] void announce(RegisterEnds registers, std::string_view mnemonic) {
    RegisterEnds& highest = as_.sections[as_.section].registers;
    highest = highest_of(highest, registers);
    const RegisterCounts& counts = as_.register_counts;
    if (!within(counts.vgprs, registers.vgprs) || !within(counts.sgprs, registers.sgprs) || counts.agprs != 0) {
      count_registers(as_, registers, mnemonic);
    }
    if (as_.instruction_hook != nullptr) as_.instruction_hook->at_instruction(as_, mnemonic);
  }

  [[nodiscard]] bool within(SymbolId count, std::int64_t end) const { return as_.symbols[count].value >= end; }

  template <std::size_t room>
  [[gnu::always_inline]] void emit(const std::array<std::uint8_t, room>& bytes, std::size_t size) {
    OpenSection& section = as_.sections[as_.section];
    if (section.has_instructions && as_.output_size + size <= as_.options.limits.section_size) [[likely]] {
      as_.output_size += size;
      std::memcpy(section.bytes.extend(size), bytes.data(), room);
    } else {
      const bool has_data = section.has_data;
      emit_bytes(as_, {bytes.data(), size});
      as_.sections[as_.section].has_data = has_data;
      as_.sections[as_.section].has_instructions = as_.sections[as_.section].type != SHT_NOBITS;
    }
  }

  [[gnu::noinline]] void emit_with_fixup(const Instruction& code, const OperandFixup& fixup) {
    const Expression value{.deferred = fixup.deferred};
    const bool branch = fixup.kind == OperandFixup::Kind::branch;
    const bool is_inline = fixup.kind == OperandFixup::Kind::inline_integer;
    if (is_inline && as_.listing != nullptr) fail(as_, fixup.where, "text output needs the value of inline() at once");
    Place place = here(as_);
    place.offset += fixup.offset;
    emit(code.bytes, code.size);
    mark_used(as_, value);
    const Position position = position_of(as_, fixup.where);
    as_.fixups.add({place, position, fixup.deferred,
                    branch      ? Fixup::Kind::branch
                    : is_inline ? Fixup::Kind::inline_integer
                                : Fixup::Kind::literal,
                    std::uint8_t(size_of(fixup)), fixup.widening});
    // Calls and loops have another format than the nop's, and are safe.
    if (branch && pads_branches_ && code.bytes[3] == value_of(as_.target, Property::nop_upper_half) >> 8) {
      emit_fragment(as_, {.kind = Fragment::Kind::branch_padding, .code = true, .amount = value, .position = position});
    }
  }

  [[gnu::noinline]] void insert_before(std::string_view mnemonic) {
    if (as_.options.observer == nullptr) return;
    for (const Instruction& code : as_.options.observer->insertions()) {
      announce({}, mnemonic);
      show({code}, mnemonic);
      emit(code.bytes, code.size);
    }
  }

  [[gnu::noinline]] void show(const ParsedInstruction& parsed, std::string_view mnemonic) {
    if (as_.listing != nullptr) list_instruction(as_, parsed);
    if (InstructionObserver* observer = as_.options.observer) {
      observer->instruction(as_, parsed.instruction, here(as_), position_of(as_, between(mnemonic.data(), as_.at)));
    }
  }

  [[gnu::cold]] void refuse(std::string_view mnemonic) {
    if (error_.where.data() == mnemonic.data() && as_.macros.size() < 2000 && gives_advice(as_)) {
      std::vector<std::string_view> names;
      for (const Macro& macro : as_.macros) {
        if (macro.defined) names.push_back(macro.name);
      }
      const std::string_view close = closest_spelling(mnemonic, names);
      if (!close.empty()) error_.message += format(" (there is a macro '{}')", close);
    }
    report(as_, Severity::error, error_.where, std::move(error_.message));
    as_.at = skip_statement(end_of(mnemonic) - 1);
    as_.at -= as_.at[-1] == '\n' ? 1 : 0;
  }

  Assembler& as_;
  std::uint64_t long_statement_;
  bool watched_;
  bool pads_branches_;
  bool has_banks_;
  SyntaxError error_;
  ParsedInstruction parsed_;  // here, so that it is not cleared twice for each line
  InstructionCache cache_;
  KnownBranches branches_;
  // Of the last line that `emit_known_lines` did not find, to save a second search.
  const char* missed_end_ = nullptr;
  std::uint32_t missed_hash_ = 0;
};

}  // namespace

void run_statements(Assembler& as) {
  Loop loop(as);
  for (;;) {
    try {
      loop.run();
      return;
    } catch (const AbandonStatement&) {
      if (as.at < as.end) as.at = next_line(statement_end(as.at));
    }
  }
}

}  // namespace wavesmith::core
