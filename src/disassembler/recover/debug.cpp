// The line table and the frame rules are made again by the assembler, from `.loc` and `.cfi_escape` among the code. The
// other sections stay bytes, except for the fields that hold an address or a distance:
//
//   in .text          .Ldebug8_1c:                       named by section and offset
//                       s_waitcnt lgkmcnt(0)
//   in .debug_info      .long .Ldebug8_1c-.Ldebug8_0     DW_AT_high_pc
#include "disassembler/recover/debug.hpp"

#include <set>
#include <tuple>

#include "base/format.hpp"
#include "base/printable.hpp"
#include "disassembler/recover/addresses.hpp"
#include "disassembler/recover/line_directives.hpp"
#include "disassembler/recover/spans.hpp"
#include "dwarf/address_fields.hpp"
#include "dwarf/frame_table.hpp"

namespace wavesmith::core {
namespace {

void drop(RecoveredSection& section) {
  section.kept = false;
  section.spans.clear();
  section.marks.clear();
  section.references.clear();
}

std::string escape_directive(Bytes rule) {
  std::string text = "  .cfi_escape ";
  for (const std::uint8_t byte : rule) text += format("{:#04x}, ", byte);
  text.resize(text.size() - 2);
  return text + '\n';
}

class DebugKeeper {
 public:
  DebugKeeper(RecoveredObject& object, const Warn& warn) : object_(object), map_(map_addresses(object)), warn_(warn) {}

  void keep() {
    DebugFields fields;
    bool whole = true;
    try {
      fields = find_address_fields(dwarf_sections());
    } catch (const Error& error) {
      whole = false;
      warn_(format("debug information other than lines and frames is left out, because {}", error.what()));
    }
    if (object_.alone && whole && !fields.units.empty())
      warn_("debug information other than lines and frames is left out, because it describes the whole object");
    const bool with_units = whole && !object_.alone;
    const bool with_lines = keep_lines(fields, with_units);
    keep_frames();
    if (with_units && with_lines) {
      for (const DebugField& field : fields.fields) add_field(field);
    }
    for (RecoveredSection& section : object_.sections) {
      const bool unused = section.header.name == ".debug_line_str" && !fields.has_line_strings && remakes_lines_;
      if (is_debug(section.header) && (!with_units || !with_lines || unused)) drop(section);
    }
    for (const auto& [section, mark] : marks_) object_.sections[section].marks.push_back(mark);
    for (RecoveredSection& section : object_.sections) sort_marks(section);
  }

 private:
  [[nodiscard]] SectionIndex index_of(std::string_view name) const {
    const ElfSection* header = object_.input->elf.find_section(name);
    const auto index = SectionIndex(header == nullptr ? 0 : header - object_.input->elf.sections().data());
    return header != nullptr && object_.sections[index].kept ? index : undefined_section;
  }

  [[nodiscard]] DwarfSection dwarf_section(SectionIndex index) const {
    if (!is_real_section(index)) return {};
    const MappedSection& section = map_.sections[index];
    return {section.bytes, [&section](std::uint64_t offset) { return section.relocated_at(offset); }};
  }

  DwarfSections dwarf_sections() {
    for (const RecoveredSection& section : object_.sections) {
      if (is_debug(section.header) && ((section.header.flags & SHF_COMPRESSED) != 0 || section.header.name[1] == 'z'))
        throw_error("{} is compressed", printable(std::string(section.header.name)));
    }
    DwarfSections sections;
    for (std::size_t i = 0; i < sections.size(); ++i)
      sections[i] = dwarf_section(indices_[i] = index_of(debug_section_names[i]));
    return sections;
  }

  // Returns whether the units' numbers for their files still hold, or can be changed.
  bool keep_lines(const DebugFields& fields, bool with_units) {
    const SectionIndex index = index_of(".debug_line");
    if (!is_real_section(index)) return true;
    try {
      lines_ = write_line_directives(object_, read_line_units(object_.input->elf), fields.units, !with_units);
      remakes_lines_ = true;
      for (auto& [place, text] : lines_.rows) add_text(place, Mark::Kind::directive, std::move(text));
      object_.preamble += lines_.files;
      RecoveredSection& section = object_.sections[index];
      drop(section);
      section.kept = section.remade = true;
      section.header.size = 0;
      section.header.data = {};
      for (const DebugField& field : fields.fields) {
        if (with_units && field.kind == DebugField::Kind::file &&
            file_number(field) >> (field.is_leb128 ? 7 : 8) * std::min<unsigned>(field.size, 4) != 0)
          throw_error("its tables have too many files to become one");
      }
      return true;
    } catch (const Error& error) {
      warn_(format("debug information is left out, because .debug_line can't be kept: {}", error.what()));
      return false;
    }
  }

  [[nodiscard]] std::uint64_t file_number(const DebugField& field) const {
    const auto numbers = lines_.numbers.find(field.from);
    return numbers != lines_.numbers.end() && field.to < numbers->second.size() ? numbers->second[field.to] : field.to;
  }

  void add_text(SectionPlace place, Mark::Kind kind, std::string text) {
    marks_.emplace_back(place.section, Mark{place.offset, kind, std::uint32_t(object_.texts.size())});
    object_.texts.push_back(std::move(text));
  }

  // The end of a function stays in front of the padding and of the next function.
  std::string label(SectionPlace place, bool ends = false) {
    const std::vector<Mark>& marks = object_.sections[place.section].marks;
    const Mark* there = first_from(marks, place.offset);
    ends = ends && there != marks.data() + marks.size() && there->offset == place.offset &&
           there->kind == Mark::Kind::symbol_end;
    const Mark mark{place.offset, ends ? Mark::Kind::debug_end : Mark::Kind::debug_label, place.section};
    if (labels_.emplace(place.section, place.offset, ends).second) marks_.emplace_back(place.section, mark);
    std::array<char, 64> text{};
    return {text.data(), put_label(text.data(), object_.sections[place.section], mark)};
  }

  // Nothing for what the linker has discarded, and for addresses in LDS or in registers.
  [[nodiscard]] std::optional<SectionPlace> place_of(std::uint64_t address, bool ends = false) const {
    const MappedSection* home = map_.find(address - (ends ? 1 : 0));
    if (home == nullptr || address - home->address > home->size || !object_.sections[home->index].kept ||
        object_.sections[home->index].header.type == SHT_NOTE)
      return std::nullopt;
    return SectionPlace{home->index, address - home->address};
  }

  std::string expression(const DebugField& field) {
    using Kind = DebugField::Kind;
    const SectionIndex into = indices_[std::size_t(field.into)];
    if (field.kind == Kind::address || field.kind == Kind::distance) {
      const auto to = place_of(field.to, field.ends), from = place_of(field.from);
      if (!to) return {};
      if (field.kind == Kind::address) return label(*to, field.ends);
      return from && from->section == to->section ? format("{}-{}", label(*to, field.ends), label(*from)) : "";
    }
    if (field.kind == Kind::file || !is_real_section(into)) return {};
    if (field.into == DebugSection::line) return label({into, 0});
    if (std::max(field.to, field.from) > object_.sections[into].header.size) return {};
    return field.kind == Kind::offset ? label({into, field.to})
                                      : format("{}-{}", label({into, field.to}), label({into, field.from}));
  }

  void add_reference(SectionIndex section, std::uint64_t offset, unsigned size, std::string text) {
    object_.sections[section].references.push_back({.offset = offset,
                                                    .form = Reference::Form::text,
                                                    .width = std::uint8_t(size),
                                                    .text = std::uint32_t(object_.texts.size())});
    object_.texts.push_back(std::move(text));
  }

  void add_field(const DebugField& field) {
    const SectionIndex section = indices_[std::size_t(field.section)];
    if (field.kind == DebugField::Kind::file) {
      const std::uint64_t number = file_number(field);
      if (number == field.to) return;
      std::string text;
      for (unsigned i = 0, bits = field.is_leb128 ? 7 : 8; i < field.size; ++i) {
        const bool more = field.is_leb128 && i + 1 < field.size;
        text += format("  .byte {}\n", (i < 4 ? number >> bits * i & ((1U << bits) - 1) : 0) | (more ? 0x80 : 0));
      }
      return add_reference(section, field.offset, field.size, std::move(text));
    }
    const std::string_view directive = field.is_leb128   ? ".uleb128"
                                       : field.size == 8 ? ".quad"
                                       : field.size == 4 ? ".long"
                                       : field.size == 2 ? ".short"
                                                         : ".byte";
    if (const std::string value = expression(field); !value.empty())
      add_reference(section, field.offset, field.size, format("  {} {}\n", directive, value));
  }

  std::optional<std::vector<FrameEntry>> read_frames(std::string_view name) {
    const SectionIndex index = index_of(name);
    if (!is_real_section(index)) return std::nullopt;
    const bool is_eh = name == ".eh_frame";
    try {
      return read_frame_table(dwarf_section(index), is_eh ? std::optional(map_.sections[index].address) : std::nullopt);
    } catch (const Error& error) {
      const bool stays = is_eh && !object_.alone;
      warn_(format("{} is {}, because {}", name,
                   stays ? "kept as data, whose rules will not follow an edit" : "left out", error.what()));
      if (!stays) drop(object_.sections[index]);
      return std::nullopt;
    }
  }

  // A loaded table keeps its very bytes if it can, which is if each frame has one set of rules throughout.
  void keep_frames() {
    const SectionIndex eh_index = index_of(".eh_frame"), debug_index = index_of(".debug_frame");
    auto eh = read_frames(".eh_frame");
    const auto debug = read_frames(".debug_frame");
    if (eh && !object_.alone && std::ranges::none_of(*eh, &FrameEntry::advances)) {
      for (const FrameEntry& frame : *eh) {
        const std::string size = expression({.kind = DebugField::Kind::distance,
                                             .to = frame.end,
                                             .from = frame.begin,
                                             .ends = frame.end > frame.begin});
        if (!size.empty()) add_reference(eh_index, frame.size_field, 4, format("  .long {}\n", size));
      }
      eh.reset();
    }
    if (!eh && !debug) return;
    object_.preamble +=
        format(".cfi_sections {}{}{}\n", eh ? ".eh_frame" : "", eh && debug ? ", " : "", debug ? ".debug_frame" : "");
    if (eh) drop(object_.sections[eh_index]);
    if (debug) drop(object_.sections[debug_index]);
    std::vector<FrameEntry> frames = eh ? *eh : *debug;
    std::ranges::stable_sort(frames, {}, &FrameEntry::begin);
    std::uint64_t covered = 0;
    for (const FrameEntry& frame : frames) {
      if (frame.begin >= covered && add_frame(frame)) covered = frame.end;
    }
  }

  bool add_frame(const FrameEntry& frame) {
    const auto begin = place_of(frame.begin), end = place_of(frame.end, true);
    if (frame.end <= frame.begin || !begin || !end || begin->section != end->section ||
        !object_.sections[begin->section].is_code())
      return false;
    add_text(*begin, Mark::Kind::frame_start,
             frame.return_column == usual_return_column
                 ? ".cfi_startproc\n"
                 : format(".cfi_startproc\n.cfi_return_column {}\n", frame.return_column));
    for (const FrameRule& rule : frame.rules) {
      if (rule.address < frame.begin || rule.address >= frame.end) continue;
      add_text({begin->section, begin->offset + (rule.address - frame.begin)},
               rule.address == frame.begin ? Mark::Kind::frame_start : Mark::Kind::directive,
               escape_directive(rule.bytes));
    }
    add_text(*end, Mark::Kind::frame_end, ".cfi_endproc\n");
    return true;
  }

  RecoveredObject& object_;
  const AddressMap map_;
  const Warn& warn_;
  std::array<SectionIndex, debug_section_names.size()> indices_{};
  LineDirectives lines_;
  bool remakes_lines_ = false;
  std::vector<std::pair<SectionIndex, Mark>> marks_;
  std::set<std::tuple<SectionIndex, std::uint64_t, bool>> labels_;
};

}  // namespace

bool is_debug(const ElfSection& header) {
  return (header.flags & SHF_ALLOC) == 0 && (header.name.starts_with(".debug") || header.name.starts_with(".zdebug"));
}

void keep_debug_info(RecoveredObject& object, const Warn& warn) {
  const auto describes_code = [](const RecoveredSection& each) {
    return is_debug(each.header) || each.header.name == ".eh_frame";
  };
  if (std::ranges::any_of(object.sections, describes_code)) DebugKeeper(object, warn).keep();
}

}  // namespace wavesmith::core
