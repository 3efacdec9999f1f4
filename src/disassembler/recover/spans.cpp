#include "disassembler/recover/spans.hpp"

#include <algorithm>

#include "base/demangle.hpp"
#include "base/printable.hpp"
#include "codec/decode.hpp"
#include "codec/facts.hpp"
#include "disassembler/columns.hpp"
#include "disassembler/plain_lines.hpp"
#include "object/kernel/descriptor.hpp"
#include "object/kernel/kernel_code.hpp"
#include "syntax/operands/high_vgprs.hpp"
#include "syntax/operands/spare_bits.hpp"
#include "syntax/print.hpp"

namespace wavesmith::core {
namespace {

using Kind = Span::Kind;

constexpr std::string_view mnemonic_colour = "\x1b[36m", branch_colour = "\x1b[35m", label_colour = "\x1b[33m",
                           symbol_colour = "\x1b[1;32m", comment_colour = "\x1b[90m", no_colour = "\x1b[0m";

// Whether a symbol can stand for an instruction's literal, and give a literal of that size again.
bool literal_takes_symbol(const Instruction& instruction, const Target& target) {
  const Pattern& pattern = pattern_of(instruction.form);
  unsigned uses = 0;
  for (unsigned i = 0; i < pattern.operand_count; ++i) {
    const Slot& slot = slot_of(pattern, i);
    if (slot.kind == SlotKind::literal) return false;
    if (slot.kind != SlotKind::value) continue;
    const Value value = read_value(instruction, slot, target);
    if (value.dwords == 0 || (class_of(value.code, instruction_set(target)) & literal_classes) == 0) continue;
    if (value.neg || value.abs ||
        type_of(slot).constants != (literal_size(instruction) == 8 ? DataType::b64 : DataType::b32))
      return false;
    ++uses;
  }
  return uses == 1 && instruction.second == 0;
}

// A listing leaves out the fields that have their usual values.
std::string brief_settings(const Target& target, Bytes descriptor) {
  const KernelSettings settings = decode_descriptor(target, descriptor);
  const KernelSettings usual = default_settings(target);
  std::string text;
  for (unsigned i = 0; i < kernel_field_count; ++i) {
    const auto field = KernelField(i);
    const bool always = field <= KernelField::kernarg_size || field == KernelField::wavefront_size32;
    if (has_field(target, field) && (always || settings[field] != usual[field])) {
      text += format("  .amdhsa_{} {}\n", field_name(field), settings[field]);
    }
  }
  for (const ForcedBits& forced : settings.forced) {
    text += format("  {} {}, {:#x}, {:#x}\n", forced_bits_directive, forced.offset, forced.mask, forced.value);
  }
  return text;
}

class SpanPrinter {
 public:
  SpanPrinter(TextBuffer& out, TextCache& cache, const RecoveredObject& object, const RecoveredSection& section,
              std::uint64_t begin)
      : out_(out),
        cache_(cache),
        object_(object),
        section_(section),
        data_(section.header.data),
        style_(object.style),
        target_(object.target),
        mark_(first_from(section.marks, begin)),
        last_mark_(section.marks.data() + section.marks.size()),
        reference_(first_from(section.references, begin)),
        last_reference_(section.references.data() + section.references.size()),
        address_digits_(
            std::max(4U, (unsigned(std::bit_width(section.header.address + section.header.size)) + 3) / 4)) {
    while (mark_ != last_mark_ && mark_->offset == begin && mark_->ends()) ++mark_;
  }

  void print(const Span& span) {
    target_.wave32 = span.wave32;
    switch (span.kind) {
      case Kind::code: print_code(span); break;
      case Kind::padding: print_padding(span); break;
      case Kind::data: print_data(span.begin, span.end); break;
      default: print_block(span);
    }
    for (; next_mark() == span.end && mark_->ends(); ++mark_) print_mark(*mark_);
  }

  void finish_section() {
    print_marks(section_.header.size, section_.header.size + 1);
    print_directives(section_.header.size, section_.header.size + 1);
  }

 private:
  [[nodiscard]] std::uint64_t next_mark() const { return mark_ == last_mark_ ? no_offset : mark_->offset; }
  [[nodiscard]] std::uint64_t next_reference() const {
    return reference_ == last_reference_ ? no_offset : reference_->offset;
  }

  void print_line(std::string_view colour, std::string_view text, std::string_view more = {}) {
    if (object_.colour) out_.append(colour);
    out_.append(text);
    out_.append(more);
    if (object_.colour) out_.append(no_colour);
    out_.append('\n');
  }

  // Marks.

  void print_symbol(const RecoveredSymbol& symbol) {
    const RecoveredKernel* kernel = symbol.kernel == no_kernel ? nullptr : &object_.kernels[symbol.kernel];
    const bool in_block = kernel != nullptr && kernel->has_block;
    const bool is_descriptor = kernel != nullptr && kernel->descriptor_symbol == &symbol - object_.symbols.data();
    if (in_block && is_descriptor) return;
    const bool is_label = symbol.type == STT_NOTYPE && symbol.binding == STB_LOCAL && kernel == nullptr;
    if (!is_label && style_ != Style::comparable) {
      if (!after_alignment_) out_.append('\n');
      if (const std::string name = demangle(symbol.name); name != symbol.name)
        print_line(comment_colour, "// ", printable(name));
    }
    if (style_ == Style::listing && kernel != nullptr && kernel->kind == KernelSymbol::Kind::descriptor) {
      out_.append(format(".amdhsa_kernel {}\n{}.end_amdhsa_kernel\n", symbol.spelling,
                         brief_settings(target_, kernel->descriptor)));
    }
    // The block hands the code's visibility on to the descriptor, so that is set after it.
    if (style_ != Style::listing) out_.append(symbol_attributes(symbol, !in_block));
    if (style_ == Style::source && symbol.size != 0 && !symbol.size_follows_code) {
      out_.append(format(".size {}, {}\n", symbol.spelling, std::int64_t(symbol.size)));
    }
    print_line(is_label ? label_colour : symbol_colour, symbol.spelling, ":");
  }

  void print_mark(const Mark& mark) {
    std::array<char, 64> name{};
    switch (mark.kind) {
      case Mark::Kind::symbol: print_symbol(object_.symbols[mark.index]); break;
      case Mark::Kind::frame_end:
      case Mark::Kind::frame_start:
      case Mark::Kind::directive: out_.append(object_.texts[mark.index]); return;
      case Mark::Kind::pin: out_.append(pin_text(object_, object_.pins[mark.index], 0)); return;
      case Mark::Kind::debug_end:
      case Mark::Kind::debug_label: print_line({}, {name.data(), put_label(name.data(), section_, mark)}, ":"); return;
      case Mark::Kind::label:
      case Mark::Kind::pc_label:
        print_line(label_colour, {name.data(), put_label(name.data(), section_, mark)}, ":");
        break;
      case Mark::Kind::symbol_end:
        if (style_ == Style::source) out_.append(format(".size {0}, .-{0}\n", object_.symbols[mark.index].spelling));
        break;
      case Mark::Kind::alignment:
        if (style_ == Style::source && !after_alignment_) out_.append(format("\n.p2align {}\n", mark.index));
        after_alignment_ = style_ == Style::source;
        return;
      default:
        if (style_ == Style::source) out_.append(wave_size_line(mark.kind == Mark::Kind::wave32));
        return;
    }
    after_alignment_ = false;
  }

  // Those before `end`. Only labels and lines of text can lie beyond `at`, within what is printed next.
  void print_marks(std::uint64_t at, std::uint64_t end) {
    for (; next_mark() < end; ++mark_) {
      const Mark::Kind kind = mark_->kind;
      if (mark_->offset == at || kind == Mark::Kind::directive || kind == Mark::Kind::frame_start ||
          kind == Mark::Kind::frame_end) {
        print_mark(*mark_);
      } else if (kind == Mark::Kind::pin) {
        out_.append(pin_text(object_, object_.pins[mark_->index], mark_->offset - at));
      } else {
        char* out = put(put_label(out_.reserve(96), section_, *mark_), " = .+");
        out_.commit(put(put_decimal(out, std::int64_t(mark_->offset - at)), '\n'));
      }
    }
    after_alignment_ = false;
  }

  // References.

  void print_directive(const Reference& reference, std::uint64_t at) {
    if (reference.is_inline) return;
    out_.append(format("  .reloc .+{}, {}, {}\n", reference.offset - at, relocation_name(reference.type),
                       reference_text(object_, section_, reference, 0)));
  }

  void print_directives(std::uint64_t at, std::uint64_t end) {
    for (; next_reference() < end; ++reference_) print_directive(*reference_, at);
  }

  // Data.

  void print_data(std::uint64_t at, std::uint64_t end) {
    while (at < end) {
      const Reference* field = nullptr;
      for (const Reference* each = reference_; field == nullptr && each != last_reference_ && each->offset == at;
           ++each) {
        if (each->size() >= 4 || each->form == Reference::Form::text) field = each;
      }
      print_marks(at, at + (field != nullptr ? field->size() : 1));
      for (; next_reference() < at + (field != nullptr ? field->size() : 1); ++reference_) {
        if (reference_ != field) print_directive(*reference_, at);
      }
      const std::uint64_t stop = field != nullptr ? at + field->size() : std::min({end, next_mark(), next_reference()});
      if (field != nullptr && field->form == Reference::Form::text) {
        out_.append(object_.texts[field->text]);
      } else if (field != nullptr) {
        out_.append(
            format("  {} {}\n", field->size() == 8 ? ".quad" : ".long", reference_text(object_, section_, *field, 0)));
      } else if (data_.empty()) {
        out_.append(format("  .zero {}\n", stop - at));
      } else {
        print_bytes(out_, data_.subspan(at, stop - at));
      }
      at = stop;
    }
  }

  void print_padding(const Span& span) {
    const auto word = load<std::uint32_t>(&data_[span.begin]);
    print_marks(span.begin, span.end);
    if (style_ != Style::source) return;
    const Mark* next = mark_;
    while (next != last_mark_ && next->offset == span.end && next->kind < Mark::Kind::alignment) ++next;
    const bool aligns = next != last_mark_ && next->offset == span.end && next->kind == Mark::Kind::alignment;
    if (aligns && 1ULL << next->index == kernel_alignment && span.end - span.begin < kernel_alignment) {
      out_.append(format("\n.p2alignl 8, {:#x}\n", word));
      after_alignment_ = true;
    } else {
      out_.append(format("  .fill {}, 4, {:#x}\n", (span.end - span.begin) / 4, word));
    }
  }

  void print_descriptor(const RecoveredKernel& kernel) {
    const RecoveredSymbol& code = object_.symbols[kernel.code_symbol];
    const RecoveredSymbol& descriptor = object_.symbols[kernel.descriptor_symbol];
    out_.append(format("\n.amdhsa_kernel {}\n{}.end_amdhsa_kernel\n", code.spelling,
                       print_settings(object_.target, decode_descriptor(object_.target, kernel.descriptor), "  ")));
    for (const RecoveredSymbol* symbol : {&code, &descriptor}) {
      if (symbol == &code && code.other == STV_PROTECTED) continue;
      out_.append(symbol_attributes({{.other = symbol->other}, symbol->spelling}));
    }
  }

  void print_block(const Span& span) {
    print_marks(span.begin, span.end);
    while (next_reference() < span.end) ++reference_;
    if (span.kind == Kind::metadata) {
      out_.append(object_.metadata[span.index]);
    } else if (span.kind == Kind::kernel_code) {
      const KernelCode header = read_kernel_code(object_.kernels[span.index].descriptor);
      out_.append(format("  .amd_kernel_code_t\n{}  .end_amd_kernel_code_t\n", print_kernel_code(header, "    ")));
    } else if (style_ == Style::source) {
      print_descriptor(object_.kernels[span.index]);
    }
  }

  // Code.

  void print_code(const Span& span) {
    const Bytes code = data_.first(span.end);
    const bool has_lines = !object_.lines.rows.empty();
    const bool starts = span.owner != no_symbol && object_.symbols[span.owner].value == span.begin;
    if (has_lines) line_ = starts ? nullptr : lines_.find(span.begin - 1);
    const bool banked = !section_.banks.empty();
    cache_.start(target_, section_.header.size);
    Instruction instruction;
    for (std::uint64_t at = span.begin, size = 0; at < span.end; at += size) {
      if (!banked && !object_.colour) at = print_plain_run(at, span.end);
      if (at == span.end) break;
      const Bytes rest = code.subspan(at);
      if (banked) [[unlikely]]
        banks_ = banks_at(section_.banks, at);
      const TextCache::Entry* cached =
          next_reference() < at + max_instruction_size || banks_.any() ? nullptr : cache_.reader().find(rest);
      const bool known = cached != nullptr || decode(rest, target_, instruction);
      size = cached != nullptr ? cached->size
             : known           ? instruction.size
             : rest.size() < 4 ? rest.size()
                               : refused_size(rest, target_);
      if (next_reference() < at + size) [[unlikely]] {
        size = print_referring(known ? &instruction : nullptr, at, size);
        continue;
      }
      if (next_mark() < at + size) print_marks(at, at + size);
      if (has_lines) print_source_line(at);
      if (cached != nullptr) {
        print_cached(*cached, at);
      } else if (known) {
        print_decoded(instruction, rest, at);
      } else {
        print_unspelled(nullptr, at, size);
      }
    }
  }

  // Returns where it stopped, at an instruction that needs more care.
  std::uint64_t print_plain_run(std::uint64_t at, std::uint64_t end) {
    const LineStyle style{style_ == Style::listing ? Columns::listing : Columns::text_alone, address_digits_};
    const bool has_lines = !object_.lines.rows.empty();
    end = std::min(end, next_reference());
    while (at < end) {
      if (next_mark() <= at) print_marks(at, at + 1);
      if (has_lines) print_source_line(at);
      const std::uint64_t stop = std::min({end, next_mark(), has_lines ? lines_.next_offset() : end});
      at += print_plain_lines(out_, data_.subspan(at), stop - at, section_.header.address + at, target_, cache_, style);
      if (at != stop) break;
    }
    return at;
  }

  void print_source_line(std::uint64_t at) {
    const LineRow* row = lines_.find(at);
    if (row != nullptr && (line_ == nullptr || line_->line != row->line || line_->file != row->file)) {
      const std::string& file = object_.lines.files[row->file];
      char* out = out_.reserve(file.size() + 64);
      if (object_.colour) out = put(out, comment_colour);
      end_comment(put_decimal(put(put(put(out, "// "), file), ':'), row->line));
    }
    line_ = row;
  }

  // Only a source must give back the fields that one version of LLVM fills and another does not.
  [[nodiscard]] Instruction as_shown(const Instruction& instruction) const {
    return style_ == Style::source ? instruction : refilled(instruction, target_);
  }

  char* spell_exactly(char* out, const Instruction& decoded, std::string_view symbolic = {}) const {
    const Instruction instruction = as_shown(decoded);
    char* end = print_exactly(out, instruction, target_, symbolic);
    return end != nullptr ? end : print_with_spare_bits(out, instruction, target_);
  }

  char* name_registers(char* text, char* end, const Instruction& instruction) const {
    return banks_.any() ? name_high_vgprs(text, end, instruction, banks_, target_) : end;
  }

  void print_cached(const TextCache::Entry& entry, std::uint64_t at) {
    char* line = out_.reserve(longest_code_line);
    char* out = cache_.reader().put_text(put(line, "  "), entry);
    entry.is_branch ? finish_branch(line, out, at, at + TextCache::distance_of(entry))
                    : finish_line(line, out, at, entry.size);
  }

  void print_decoded(const Instruction& instruction, Bytes rest, std::uint64_t at) {
    char* line = out_.reserve(longest_code_line);
    char* out = spell_exactly(put(line, "  "), instruction);
    if (out == nullptr) return print_unspelled(&instruction, at, instruction.size);
    cache_.remember(rest, instruction, {line + 2, out});
    out = name_registers(line, out, instruction);
    const auto distance = branch_distance(instruction);
    distance ? finish_branch(line, out, at, at + *distance) : finish_line(line, out, at, instruction.size);
  }

  // Puts a label in the place of the branch's number.
  void finish_branch(char* line, char* out, std::uint64_t at, std::uint64_t target) {
    const Mark* mark = target <= data_.size() ? find_label(object_, section_, target) : nullptr;
    if (mark != nullptr && mark->kind == Mark::Kind::symbol) {
      const std::string text = std::string(line, branch_operand(out)) + object_.symbols[mark->index].spelling;
      out = put(line = out_.reserve(longest_code_line + text.size()), text);
    } else if (mark != nullptr) {
      out = put_label(branch_operand(out), section_, *mark);
    }
    finish_line(line, out, at, 4, branch_colour);
  }

  // The expression that takes the place of an operand, or nothing if the reference is to no operand.
  [[nodiscard]] std::string operand_text(const Instruction& instruction, std::uint64_t at,
                                         const Reference& reference) const {
    const unsigned lead = pattern_of(instruction.form).size;
    const bool fits =
        reference.type == RelocationType::rel16
            ? reference.offset == at && branch_distance(instruction)
            : reference.offset == at + lead && literal_takes_symbol(instruction, target_) &&
                  (reference.size() == literal_size(instruction) || reference.type == RelocationType::gotpcrel);
    std::array<char, longest_code_line> scratch;
    if (!fits || print_exactly(scratch.data(), as_shown(instruction), target_) == nullptr) return {};
    return reference_text(object_, section_, reference, lead);
  }

  // Returns how many bytes it printed: more than `size` if a field runs on beyond them.
  std::uint64_t print_referring(const Instruction* instruction, std::uint64_t at, std::uint64_t size) {
    std::string operand;
    std::uint64_t end = at + size;
    unsigned fields = 0;
    const Reference* after = reference_;
    for (; after != last_reference_ && after->offset < end; ++after) {
      if (after->size() == 0) continue;
      if (++fields == 1 && instruction != nullptr) operand = operand_text(*instruction, at, *after);
      end = std::max(end, after->offset + after->size());
    }
    if (instruction == nullptr || fields > 1 || (fields == 1 && operand.empty())) {
      print_marks(at, at + 1);
      if (instruction != nullptr) print_reading(*instruction);
      print_data(at, end);
      return end - at;
    }
    print_marks(at, end);
    if (!object_.lines.rows.empty()) print_source_line(at);
    std::string sign;
    for (; reference_ != after; ++reference_) {
      if (reference_->size() == 0) print_directive(*reference_, at);
      if (reference_->is_inline && reference_->offset == at + 1 && size == 4)
        sign = format("inline({})", reference_text(object_, section_, *reference_, 1));
    }
    char* line = out_.reserve(longest_code_line + 2 * operand.size() + sign.size());
    char* out = spell_exactly(put(line, "  "), *instruction, operand);
    if (out != nullptr && !sign.empty()) out = put(line + std::string_view(line, out).rfind(' ') + 1, sign);
    out != nullptr ? finish_line(line, name_registers(line, out, *instruction), at, size)
                   : print_unspelled(instruction, at, size);
    return size;
  }

  void print_reading(const Instruction& instruction) {
    std::array<char, longest_code_line> text;
    print_line(
        comment_colour, "  // ",
        {text.data(), name_registers(text.data(), print_instruction(text.data(), instruction, target_), instruction)});
  }

  // Pads the line and starts its comment, which in a listing has the address and the encoding.
  char* put_comment(char* line, char* out, std::uint64_t at) const {
    std::memset(out, ' ', comment_column + 1);
    out = std::max(out + 1, line + comment_column);
    if (object_.colour) out = put(out, comment_colour);
    out = put(out, "//");
    if (style_ != Style::listing) return out;
    return put(put_hex_digits(put(out, ' '), section_.header.address + at, address_digits_), ':');
  }

  void end_comment(char* out) { out_.commit(put(object_.colour ? put(out, no_colour) : out, '\n')); }

  // Bytes that no text gives back, with the best reading of them.
  void print_unspelled(const Instruction* instruction, std::uint64_t at, std::size_t size) {
    char* line = out_.reserve(longest_code_line);
    char* out = put(line, size < 4 ? "  .byte " : "  .long ");
    for (std::size_t i = 0, step = size < 4 ? 1 : 4; i < size; i += step) {
      out = put_hex_digits(put(out, i == 0 ? "0x" : ", 0x"),
                           step == 1 ? data_[at + i] : load<std::uint32_t>(&data_[at + i]), 2 * step);
    }
    if (instruction == nullptr && style_ != Style::listing) return out_.commit(put(out, '\n'));
    out = put_comment(line, out, at);
    end_comment(instruction == nullptr
                    ? out
                    : name_registers(out, print_instruction(put(out, ' '), *instruction, target_), *instruction));
  }

  static char* colour_mnemonic(char* text, char* end, std::string_view colour) {
    const std::string plain(text, end);
    const std::string_view mnemonic = std::string_view(plain).substr(0, plain.find(' '));
    return put(put(put(put(text, colour), mnemonic), no_colour), std::string_view(plain).substr(mnemonic.size()));
  }

  void finish_line(char* line, char* out, std::uint64_t at, std::size_t size,
                   std::string_view colour = mnemonic_colour) {
    if (style_ != Style::listing) return out_.commit(put(out, '\n'));
    if (object_.colour) {
      out = colour_mnemonic(line + 2, out, colour);
      line += colour.size() + no_colour.size();
    }
    end_comment(put_encoding(put_comment(line, out, at), data_.subspan(at), size, 'a'));
  }

  TextBuffer& out_;
  TextCache& cache_;
  const RecoveredObject& object_;
  const RecoveredSection& section_;
  const Bytes data_;
  const Style style_;
  Target target_;
  const Mark* mark_;
  const Mark* const last_mark_;
  const Reference* reference_;
  const Reference* const last_reference_;
  const unsigned address_digits_;
  LineFinder lines_{object_.lines, SectionIndex(&section_ - object_.sections.data())};
  const LineRow* line_ = nullptr;
  bool after_alignment_ = false;
  Banks banks_;
};

}  // namespace

void print_spans(TextBuffer& out, TextCache& cache, const RecoveredObject& object, const RecoveredSection& section,
                 std::span<const Span> spans) {
  SpanPrinter printer(out, cache, object, section, spans.empty() ? 0 : spans[0].begin);
  for (const Span& span : spans) printer.print(span);
  if (spans.empty() || spans.back().end == section.header.size) printer.finish_section();
}

void add_span_jobs(const std::shared_ptr<const RecoveredObject>& object, const RecoveredSection& section,
                   std::span<const Span> spans, Pipeline& pipeline) {
  while (!spans.empty()) {
    std::size_t count = 1;
    // Padding stays with what it aligns.
    while (count < spans.size() &&
           (spans[count].begin < spans[0].begin + job_size || spans[count - 1].kind == Kind::padding))
      ++count;
    pipeline.add([object, &section, batch = spans.first(count)](TextBuffer& out, Caches& caches) {
      print_spans(out, caches.texts, *object, section, batch);
    });
    if (section.is_code()) pipeline.report(double(spans[count - 1].end) / double(section.header.size));
    spans = spans.subspan(count);
  }
}

}  // namespace wavesmith::core
