// objdump's disassembly. Decoding starts again at each symbol, so the pieces between symbols can go to any thread.
#include <algorithm>
#include <map>
#include <tuple>

#include "base/printable.hpp"
#include "codec/decode.hpp"
#include "codec/facts.hpp"
#include "disassembler/columns.hpp"
#include "disassembler/objdump/objdump.hpp"
#include "disassembler/objdump/sources.hpp"
#include "disassembler/plain_lines.hpp"
#include "isa/dependencies.hpp"
#include "isa/triple.hpp"
#include "object/elf/source_lines.hpp"
#include "object/kernel/descriptor.hpp"
#include "object/kernel/kernel_code.hpp"
#include "syntax/operands/high_vgprs.hpp"
#include "syntax/print.hpp"

namespace wavesmith::core {
namespace {

constexpr std::size_t longest_piece = 4 * job_size;  // one beyond it is worth decoding twice, to split it

struct Label {
  std::uint64_t address = 0;
  std::string_view name;
  std::uint8_t type = STT_NOTYPE;
  std::string shown;
};

struct Code {
  const ElfSection* section = nullptr;
  std::vector<Label> labels;  // in order of address, then name
  std::vector<ShownRelocation> relocations;
  bool has_plain_labels = false;
};

struct Dump {
  std::shared_ptr<const InputObject> input;
  const ObjdumpOptions& options;
  std::vector<Code> codes;  // one for each section
  std::vector<const Code*> by_address;
  std::vector<Label> absolute;
  LineTable lines;
  SourceTexts sources;
};

/// From a label to the next, or a part of that.
struct Piece {
  const Label* label = nullptr;
  bool first = true;
  std::size_t begin = 0, end = 0;  // offsets
  std::size_t limit = 0;           // where the last part ends
  Banks banks;                     // at its start
  std::span<const Label> aliases;  // all that have the label's address
};

void sort_labels(std::vector<Label>& labels) {
  std::sort(labels.begin(), labels.end(), [](const Label& a, const Label& b) {
    return std::tie(a.address, a.name, a.type) < std::tie(b.address, b.name, b.type);
  });
}

const Label* last_label_up_to(std::span<const Label> labels, std::uint64_t address) {
  const auto after =
      std::partition_point(labels.begin(), labels.end(), [&](const Label& label) { return label.address <= address; });
  return after == labels.begin() ? nullptr : &after[-1];
}

// Only a symbol without a type stands in for a branch's operand.
const Label* plain_label_at(const Code& code, std::uint64_t address) {
  if (!code.has_plain_labels) return nullptr;
  auto label = std::partition_point(code.labels.begin(), code.labels.end(),
                                    [&](const Label& each) { return each.address < address; });
  for (; label != code.labels.end() && label->address == address; ++label) {
    if (label->type == STT_NOTYPE) return &*label;
  }
  return nullptr;
}

const Label* nearest_label(const Dump& dump, const Code& code, std::uint64_t address) {
  const Code* home = &code;
  if (dump.input->elf.is_linked() && address - code.section->address >= code.section->size) {
    const auto after = std::partition_point(dump.by_address.begin(), dump.by_address.end(),
                                            [&](const Code* each) { return each->section->address <= address; });
    if (after != dump.by_address.begin()) home = after[-1];
  }
  const Label* label = last_label_up_to(home->labels, address);
  return label != nullptr ? label : last_label_up_to(dump.absolute, address);
}

std::size_t undecoded_size(Bytes rest) { return std::min<std::size_t>(rest.size(), 4); }

// llvm-objdump reads straight down, and takes the first banks to hold after whatever ends one of the compiler's blocks.
Banks listed_banks_after(const Instruction& instruction, Banks banks, const Target& target) {
  if (!banks.any() && !has_trait(instruction.form, Trait::writes_mode)) return banks;
  if (!has_trait(instruction.form, Trait::salu)) return banks;
  if (has_trait(instruction.form, Trait::sets_banks)) return banks_after(instruction, banks, target);
  const bool ends_block =
      (has_trait(instruction.form, Trait::branch) && !has_trait(instruction.form, Trait::trap_return)) ||
      has_trait(instruction.form, Trait::ends_program) || has_trait(instruction.form, Trait::end_marker);
  return ends_block ? Banks{} : banks;
}

class PiecePrinter {
 public:
  PiecePrinter(TextBuffer& out, const Dump& dump, const Code& code)
      : out_(out),
        dump_(dump),
        options_(dump.options),
        code_(code),
        data_(code.section->data),
        base_(code.section->address) {}

  void print(Piece piece, TextCache& cache) {
    if (piece.first) print_labels(piece);
    if (code_.section->type == SHT_NOBITS) return out_.append("...\n");
    if (piece.first) piece.begin = print_header(piece);
    if (is_data(*piece.label, options_)) return print_data(piece);
    function_ = piece.first ? piece.label : nullptr;
    const bool follows =
        piece.begin != 0 && base_ + piece.begin > options_.start_address && options_.disassemble_symbols.empty();
    line_ = !piece.first || follows ? lines_.find(piece.begin - 1) : nullptr;
    seek_relocation(piece.begin);
    banks_ = piece.banks;
    const bool annotated = !code_.relocations.empty() || !dump_.lines.rows.empty();
    for (std::size_t at = piece.begin; at < piece.end;) {
      if (!annotated && !banks_.any())
        at += print_plain_lines(out_, data_.subspan(at), piece.end - at, base_ + at, dump_.input->target, cache);
      if (at >= piece.end) break;
      if (const std::size_t zeros = zeros_at(at, piece.limit); zeros != 0) [[unlikely]] {
        out_.append("\t\t...\n");
        at += zeros;
        continue;
      }
      if (annotated) [[unlikely]]
        print_source_line(at);
      at += print_instruction_line(piece, at, cache);
      if (annotated) [[unlikely]]
        print_relocations(at);
    }
  }

  /// Where the first line at or after `wanted` starts. It brings `banks` there too.
  std::size_t line_start(std::size_t at, std::size_t wanted, std::size_t limit, Banks& banks) {
    const Target& target = dump_.input->target;
    const bool banked = has(target, Feature::high_vgprs);
    for (Instruction instruction; at < wanted;) {
      if (const std::size_t zeros = zeros_at(at, limit); zeros != 0) {
        at += zeros;
      } else {
        const Bytes rest = data_.subspan(at);
        const bool known = decode(rest, target, instruction);
        at += known ? instruction.size : undecoded_size(rest);
        if (banked) banks = known ? listed_banks_after(instruction, banks, target) : Banks{};
      }
      seek_relocation(at);
    }
    return at;
  }

  static bool is_data(const Label& label, const ObjdumpOptions& options) {
    return !options.disassemble_all && (label.type == STT_OBJECT || label.type == STT_COMMON);
  }

  [[nodiscard]] std::size_t header_size(const Piece& piece) const {
    const Label* owner = header_owner(piece);
    const std::size_t size = owner == nullptr ? 0 : owner->type == STT_OBJECT ? descriptor_size : kernel_code_size;
    return piece.label->address == base_ + piece.begin && size <= data_.size() - piece.begin ? size : 0;
  }

 private:
  // It need not be the label that is shown.
  static const Label* header_owner(const Piece& piece) {
    const auto found = std::ranges::find_if(piece.aliases, [](const Label& label) {
      return label.type == symbol_type_hsa_kernel || (label.type == STT_OBJECT && label.name.ends_with(".kd"));
    });
    return found == piece.aliases.end() ? nullptr : &*found;
  }

  void print_labels(const Piece& piece) {
    const std::vector<std::string>& named = options_.disassemble_symbols;
    out_.append("\n");
    for (const Label& label : piece.aliases) {
      if (&label != piece.label && !options_.show_all_symbols && std::ranges::find(named, label.shown) == named.end())
        continue;
      char* out = out_.reserve(32 + label.shown.size());
      if (!options_.no_leading_addr) out = put(put_hex_digits(out, label.address, 16), ' ');
      out_.commit(put(put(put(out, '<'), label.shown), ">:\n"));
    }
  }

  std::size_t print_header(const Piece& piece) {
    const Bytes header = data_.subspan(piece.begin, header_size(piece));
    const Label* owner = header_owner(piece);
    if (header.size() == descriptor_size) {
      const std::string kernel = printable(std::string(owner->name.substr(0, owner->name.size() - 3)));
      out_.append(dump_descriptor(dump_.input->target, kernel, header));
    } else if (header.size() == kernel_code_size) {
      out_.append(format("; error decoding {}: code object v2 is not supported\n; decoding failed region as bytes\n",
                         owner->shown));
      for (const std::uint8_t byte : header) out_.append(format("\t.byte\t 0x{:X}\n", byte));
    }
    return piece.begin + header.size();
  }

  void print_data(const Piece& piece) {
    for (std::size_t at = piece.begin; at < piece.end; at += 8) {
      const Bytes row = data_.subspan(at, std::min<std::size_t>(8, piece.end - at));
      std::string digits;
      for (const std::uint8_t byte : row) digits += format(" {:02x}", byte);
      out_.append(format("{:8x}:{:24}         {}\n", base_ + at, digits, as_ascii(row)));
    }
  }

  // Eight zero bytes or more are left out, as far as the next relocation.
  [[nodiscard]] std::size_t zeros_at(std::size_t at, std::size_t limit) const {
    if (limit - at < 8 || load<std::uint64_t>(&data_[at]) != 0 || options_.disassemble_zeroes) [[likely]]
      return 0;
    if (relocation_ < code_.relocations.size()) limit = std::clamp(relocation_offset(relocation_), at, limit);
    const auto other =
        std::find_if(data_.begin() + at, data_.begin() + limit, [](std::uint8_t byte) { return byte != 0; });
    const std::size_t count = other - data_.begin() - at;
    return count < 8 ? 0 : count & ~std::size_t(3);
  }

  [[nodiscard]] std::size_t relocation_offset(std::size_t index) const {
    return code_.relocations[index].offset - (dump_.input->elf.is_linked() ? base_ : 0);
  }

  void seek_relocation(std::size_t at) {
    const std::uint64_t offset = at + (dump_.input->elf.is_linked() ? base_ : 0);
    relocation_ = std::partition_point(code_.relocations.begin(), code_.relocations.end(),
                                       [&](const ShownRelocation& each) { return each.offset < offset; }) -
                  code_.relocations.begin();
  }

  void print_relocations(std::size_t end) {
    for (; relocation_ < code_.relocations.size() && relocation_offset(relocation_) < end; ++relocation_) {
      const ShownRelocation& each = code_.relocations[relocation_];
      const std::string address =
          options_.no_leading_addr ? "" : format("{:016x}:  ", base_ + relocation_offset(relocation_));
      out_.append(format("\t\t{}{}\t{}\n", address, each.type, each.value));
    }
  }

  void print_source_line(std::size_t at) {
    const LineRow* row = lines_.find(at);
    const LineRow* before = std::exchange(line_, row);
    if (row == nullptr) return;
    const bool moved = before == nullptr || before->line != row->line || before->file != row->file;
    if (options_.line_numbers && (moved || function_ != nullptr)) {
      if (function_ != nullptr) out_.append(format("; {}():\n", std::exchange(function_, nullptr)->shown));
      const std::string& file = dump_.lines.files[row->file];
      char* out = put(put(put(out_.reserve(file.size() + 32), "; "), file), ':');
      out_.commit(put(put_decimal(out, row->line), '\n'));
    }
    if (moved && options_.read_source) out_.append(dump_.sources.shown(*row));
  }

  std::size_t print_undecoded(std::size_t at) {
    const Bytes bytes = data_.subspan(at, undecoded_size(data_.subspan(at)));
    banks_ = {};
    char* line = out_.reserve(longest_code_line);
    char* out = put(line, bytes.size() == 4 ? "\t.long 0x" : "\t.byte 0x");
    if (bytes.size() == 4) {
      out = put_hex_digits(out, load<std::uint32_t>(bytes.data()), 8);
      out = put_encoding(put_address_comment(out, out - line, base_ + at), bytes, 4, 'A');
    } else {
      for (const std::uint8_t& byte : bytes)
        out = put_hex_digits(put(out, &byte == bytes.data() ? "" : ", 0x"), byte, 2);
      out = put_address_comment(out, out - line, base_ + at);
      for (const std::uint8_t byte : bytes) out = put_hex_digits(put(out, ' '), byte, 2, 'A');
    }
    out_.commit(put(out, '\n'));
    return bytes.size();
  }

  // `text` to `end` is the branch with its number, in the room of a line without names.
  void finish_branch(const Piece& piece, char* text, char* end, std::size_t at, std::uint64_t target) {
    const Label* operand = plain_label_at(code_, target);
    const bool noted = operand == nullptr && branch_operand(end)[-2] != ',';  // LLVM adds nothing to a call
    const bool nearby = target - piece.label->address < base_ + piece.limit - piece.label->address &&
                        options_.disassemble_symbols.empty();
    const Label* near = !noted ? nullptr : nearby ? piece.label : nearest_label(dump_, code_, target);
    const std::size_t length = (operand != nullptr ? branch_operand(end) : end) - text;
    out_.commit(text + length);
    if (operand != nullptr) out_.append(operand->shown);
    char* out = out_.reserve(longest_code_line + (near != nullptr ? near->shown.size() : 0));
    out = put_address_comment(out, length + (operand != nullptr ? operand->shown.size() : 0), base_ + at);
    out = put_encoding(out, data_.subspan(at), 4, 'A');
    if (near != nullptr) {
      out = put(put(out, " <"), near->shown);
      out = put(near->address == target ? out : put_hex(put(out, '+'), target - near->address), '>');
    }
    out_.commit(put(out, '\n'));
  }

  std::size_t print_instruction_line(const Piece& piece, std::size_t at, TextCache& cache) {
    const Bytes rest = data_.subspan(at);
    char* line = out_.reserve(longest_code_line);
    char* out = put(line, '\t');
    std::size_t size = 0;
    std::optional<std::int32_t> distance;
    if (const TextCache::Entry* known = banks_.any() ? nullptr : cache.reader().find(rest)) [[likely]] {
      size = known->size;
      out = cache.reader().put_text(out, *known);
      if (known->is_branch) distance = TextCache::distance_of(*known);
    } else {
      Instruction instruction;
      if (!decode(rest, dump_.input->target, instruction)) return print_undecoded(at);
      size = instruction.size;
      out = print_instruction(out, instruction, dump_.input->target);
      distance = branch_distance(instruction);
      cache.remember(rest, instruction, {line + 1, out});
      out = name_high_vgprs(line + 1, out, instruction, banks_, dump_.input->target);
      banks_ = listed_banks_after(instruction, banks_, dump_.input->target);
    }
    if (distance) [[unlikely]] {
      finish_branch(piece, line, out, at, base_ + at + *distance);
    } else {
      out_.commit(put(put_encoding(put_address_comment(out, out - line, base_ + at), rest, size, 'A'), '\n'));
    }
    return size;
  }

  TextBuffer& out_;
  const Dump& dump_;
  const ObjdumpOptions& options_;
  const Code& code_;
  const Bytes data_;
  const std::uint64_t base_;
  std::size_t relocation_ = 0;       // the next to show
  const Label* function_ = nullptr;  // until it has been named above a source line
  LineFinder lines_{dump_.lines, SectionIndex(&code_ - dump_.codes.data())};
  const LineRow* line_ = nullptr;
  Banks banks_;
};

void gather_labels(Dump& dump) {
  const ElfFile& file = dump.input->elf;
  const std::vector<Symbol> symbols = file.symbols(!file.is_linked());
  std::vector<std::size_t> counts(dump.codes.size() + 1);
  for (const Symbol& symbol : symbols) ++counts[std::min<std::size_t>(symbol.section, dump.codes.size())];
  for (std::size_t i = 0; i < dump.codes.size(); ++i) dump.codes[i].labels.reserve(counts[i]);
  for (const Symbol& symbol : symbols) {
    const bool placed = symbol.section < dump.codes.size();
    if (symbol.name.empty() || symbol.type == STT_SECTION || (!placed && !file.is_linked())) continue;
    const std::uint64_t base = placed && !file.is_linked() ? file.sections()[symbol.section].address : 0;
    (placed ? dump.codes[symbol.section].labels : dump.absolute)
        .push_back({base + symbol.value, symbol.name, symbol.type, shown_name(symbol.name, dump.options)});
    if (placed && symbol.type == STT_NOTYPE) dump.codes[symbol.section].has_plain_labels = true;
  }
  sort_labels(dump.absolute);
  for (Code& code : dump.codes) {
    sort_labels(code.labels);
    if (!code.labels.empty()) dump.by_address.push_back(&code);
  }
}

// `--symbolize-operands`: L0, L1 and so on, in order of address. Their names sort as their texts do.
void add_branch_labels(Code& code, const Target& target) {
  std::vector<std::uint64_t> targets;
  Instruction instruction;
  for (Bytes rest = code.section->data; !rest.empty();) {
    const bool known = decode(rest, target, instruction);
    if (const auto distance = known ? branch_distance(instruction) : std::nullopt) {
      const std::uint64_t address = code.section->address + (rest.data() - code.section->data.data()) + *distance;
      if (plain_label_at(code, address) == nullptr) targets.push_back(address);
    }
    rest = rest.subspan(known ? instruction.size : undecoded_size(rest));
  }
  std::sort(targets.begin(), targets.end());
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
  for (std::size_t i = 0; i < targets.size(); ++i)
    code.labels.push_back({targets[i], "L0", STT_NOTYPE, format("L{}", i)});
  code.has_plain_labels = true;
  sort_labels(code.labels);
}

bool is_disassembled(const ElfSection& section, const ObjdumpOptions& options) {
  const bool is_code = (section.flags & SHF_EXECINSTR) != 0 && section.type != SHT_NOBITS;
  return section.size != 0 && section.type != SHT_NULL &&
         (options.sections.empty() ? is_code || options.disassemble_all : is_chosen(section, options));
}

void prepare(Code& code, const Dump& dump) {
  const ElfSection& section = *code.section;
  if (dump.options.symbolize_operands) add_branch_labels(code, dump.input->target);
  if (code.labels.empty() || code.labels[0].address > section.address) {
    const bool is_code = (section.flags & SHF_EXECINSTR) != 0;
    code.labels.insert(code.labels.begin(),
                       {section.address, section.name, std::uint8_t(is_code ? STT_FUNC : STT_OBJECT),
                        printable(std::string(section.name))});
  }
  std::stable_sort(code.relocations.begin(), code.relocations.end(),
                   [](const ShownRelocation& a, const ShownRelocation& b) { return a.offset < b.offset; });
}

// Of the labels at one address, the last is shown, unless the options name another.
const Label* chosen_label(std::span<const Label> labels, const ObjdumpOptions& options, FoundNames& found) {
  const std::vector<std::string>& wanted = options.disassemble_symbols;
  const Label* chosen = wanted.empty() ? &labels.back() : nullptr;
  for (const Label& label : labels) {
    if (std::find(wanted.begin(), wanted.end(), label.shown) == wanted.end()) continue;
    found.symbols.insert(label.shown);
    chosen = &label;
  }
  return chosen;
}

std::vector<Piece> pieces_of(const Code& code, const ObjdumpOptions& options, FoundNames& found) {
  const ElfSection& section = *code.section;
  const std::uint64_t size = section.type == SHT_NOBITS ? section.size : section.data.size();
  const auto offset_of = [&](std::uint64_t address) {
    return std::min(address - std::min(address, section.address), size);
  };
  std::vector<Piece> pieces;
  for (std::size_t i = 0, next = 0; i < code.labels.size(); i = next) {
    while (next < code.labels.size() && code.labels[next].address == code.labels[i].address) ++next;
    const std::span<const Label> aliases = std::span(code.labels).subspan(i, next - i);
    const Label* label = chosen_label(aliases, options, found);
    if (label == nullptr) continue;
    const std::size_t begin = offset_of(std::max(label->address, options.start_address));
    const std::size_t end =
        offset_of(std::min(next < code.labels.size() ? code.labels[next].address : ~0ULL, 0ULL + options.stop_address));
    if (begin < end) pieces.push_back({label, true, begin, end, end, {}, aliases});
  }
  return pieces;
}

// Takes a job's worth from the front of a long piece.
Piece split_off(Piece& piece, const Dump& dump, const Code& code) {
  TextBuffer unused;
  PiecePrinter printer(unused, dump, code);
  Piece part = piece;
  const std::size_t begin = piece.begin + (piece.first ? printer.header_size(piece) : 0);
  const bool data = PiecePrinter::is_data(*piece.label, dump.options);
  part.end = piece.begin =
      data ? begin + job_size : printer.line_start(begin, begin + job_size, piece.limit, piece.banks);
  piece.first = false;
  return part;
}

void add_jobs(const std::shared_ptr<const Dump>& dump, const Code& code, std::span<Piece> pieces, Pipeline& pipeline) {
  std::vector<Piece> batch;
  std::size_t size = 0;
  const auto add = [&](const Piece& piece, bool last) {
    batch.push_back(piece);
    size += piece.end - std::min(piece.begin, piece.end);
    if (size < job_size && !last) return;
    pipeline.add([dump, &code, batch = std::exchange(batch, {})](TextBuffer& out, Caches& caches) {
      caches.texts.start(dump->input->target, code.section->size);
      PiecePrinter printer(out, *dump, code);
      for (const Piece& each : batch) printer.print(each, caches.texts);
    });
    pipeline.report(double(piece.end) / double(code.section->size));
    size = 0;
  };
  for (Piece& piece : pieces) {
    const bool splits = pipeline.is_parallel() && code.section->type != SHT_NOBITS;
    while (splits && piece.begin + longest_piece < piece.end) add(split_off(piece, *dump, code), false);
    add(piece, &piece == &pieces.back());
  }
}

}  // namespace

void dump_code(const std::shared_ptr<const InputObject>& input, const ObjdumpOptions& options, Pipeline& pipeline,
               FoundNames& found, const Warn& warn) {
  const ElfFile& file = input->elf;
  const auto dump = std::make_shared<Dump>(Dump{input, options});
  for (const ElfSection& section : file.sections()) dump->codes.push_back({&section});
  gather_labels(*dump);
  std::stable_sort(dump->by_address.begin(), dump->by_address.end(),
                   [](const Code* a, const Code* b) { return a->section->address < b->section->address; });
  if (options.line_numbers || options.read_source) dump->lines = read_line_table(file, input->decompressed_limit, warn);
  if (options.read_source) dump->sources.load(dump->lines, options, warn);
  SymbolTables symbol_tables(file);
  for (const ElfSection& table : file.sections()) {
    if (!options.reloc || !holds_relocations(table) || table.info >= dump->codes.size()) continue;
    Code& code = dump->codes[table.info];
    if (is_disassembled(*code.section, options))
      code.relocations = shown_relocations(file, table, symbol_tables, options);
  }
  for (Code& code : dump->codes) {
    if (is_disassembled(*code.section, options)) prepare(code, *dump);
  }
  if (const Target& target = dump->input->target; has(target, Quirk::objdump_names_target))
    pipeline.add_text(format("\t.amdgcn_target \"{}\"\n", target_name(triple_name(target.os), target)));
  for (const Code& code : dump->codes) {
    if (!is_disassembled(*code.section, options)) continue;
    std::vector<Piece> pieces = pieces_of(code, options, found);
    if (pieces.empty()) continue;
    pipeline.add_text(format("\nDisassembly of section {}:\n", printable(std::string(code.section->name))));
    add_jobs(dump, code, pieces, pipeline);
  }
}

}  // namespace wavesmith::core
