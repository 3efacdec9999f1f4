// Lines are matched with their label numbers taken out. A matched branch still differs if its two targets are not
// matched with each other, so a new label changes no other line, and a changed target is never missed.
#include "disassembler/diff/diff.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <map>

#include "base/printable.hpp"
#include "disassembler/diff/line_match.hpp"
#include "disassembler/recover/names.hpp"
#include "disassembler/recover/spans.hpp"
#include "disassembler/text.hpp"
#include "object/kernel/descriptor.hpp"
#include "object/metadata/metadata.hpp"
#include "syntax/cursor.hpp"

namespace wavesmith::core {
namespace {

using Lines = std::vector<std::string_view>;

Lines lines_of(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

// The generated label in a line, if it has one.
std::string_view label_in(std::string_view line) {
  for (std::size_t at = 0; (at = line.find(".L", at)) != line.npos; at += 2) {
    const std::size_t digits = at + (line.substr(at).starts_with(".Ldata") ? 6 : 2);
    if ((at > 0 && continues_identifier(line[at - 1])) || digits >= line.size() || !is_digit(line[digits]) ||
        line.starts_with("  .asciz"))
      continue;
    return line.substr(at, std::min(line.find_first_not_of("0123456789_", digits), line.size()) - at);
  }
  return {};
}

bool defines(std::string_view line, std::string_view label) { return !label.empty() && label.data() == line.data(); }

/// The text of one kernel, function, object or leftover of a section.
struct Unit {
  std::string name;
  std::string text;
};

class Units {
 public:
  std::string& operator[](std::string_view name) {
    const auto [found, is_new] = by_name_.try_emplace(std::string(name), list.size());
    if (is_new) list.push_back({std::string(name)});
    return list[found->second].text;
  }

  [[nodiscard]] const Unit* find(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : &list[found->second];
  }

  std::vector<Unit> list;

 private:
  std::map<std::string, std::size_t, std::less<>> by_name_;
};

std::string text_of_spans(TextCache& cache, const RecoveredObject& program, const RecoveredSection& part,
                          std::span<const Span> spans) {
  TextBuffer text;
  if (!spans.empty()) print_spans(text, cache, program, part, spans);
  return std::string(text.text());
}

std::string text_of_note(const ElfNote& note, const RecoveredObject& program) {
  if (note.name == "AMDGPU" && note.type == note_amdgpu_metadata) {
    try {
      return metadata_to_yaml(note.data, program.target.os == Os::amdpal ? MetadataKind::pal : MetadataKind::hsa,
                              program.input->metadata_limits);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its bytes can still be compared
    }
  }
  TextBuffer text;
  text.append(format("note {}, type {}\n", spell(note.name), note.type));
  if (is_metadata(note) && note.type == note_hsa_metadata) {
    for (const std::string_view line : lines_of(text_of(note.data))) text.append(printable(std::string(line)) + '\n');
  } else {
    print_bytes(text, note.data);
  }
  return std::string(text.text());
}

// Each element of amdhsa.kernels goes to its kernel. What remains is returned.
std::string share_out_metadata(std::string_view yaml, std::map<std::string, std::string, std::less<>>& by_kernel) {
  std::string rest, element, name;
  bool in_kernels = false;
  const auto close = [&] {
    (name.empty() ? rest : by_kernel[name]) += element;
    element.clear();
    name.clear();
  };
  for (const std::string_view line : lines_of(yaml)) {
    if (!line.starts_with("    ")) close();
    if (!line.starts_with(' ')) in_kernels = line == "amdhsa.kernels:";
    element.append(line).append("\n");
    if (in_kernels && line.size() > 4 && line.substr(4).starts_with(".symbol:")) {
      const std::size_t first = line.find_first_not_of(" '\"", 12), end = line.rfind(".kd");
      if (end != line.npos && first < end) name = line.substr(first, end - first);
    }
  }
  close();
  return rest;
}

void add_sections(Units& units, TextCache& cache, const RecoveredObject& program) {
  for (const RecoveredSection& part : program.sections) {
    if ((part.header.flags & SHF_ALLOC) == 0 && !part.header.name.starts_with(".AMDGPU.config")) continue;
    for (const Span& span : part.spans) {
      if (part.header.type == SHT_NOTE || span.kind == Span::Kind::padding || span.kind == Span::Kind::descriptor)
        continue;
      const RecoveredSymbol* owner = span.owner == no_symbol ? nullptr : &program.symbols[span.owner];
      const Bytes bytes =
          part.header.data.empty() ? Bytes() : part.header.data.subspan(span.begin, span.end - span.begin);
      const bool gap = owner == nullptr && span.end - span.begin < part.header.alignment &&
                       first_from(part.marks, span.begin) >= first_from(part.marks, span.end) &&
                       std::all_of(bytes.begin(), bytes.end(), [](std::uint8_t byte) { return byte == 0; });
      if (!gap)
        units[owner == nullptr ? part.header.name : owner->name] += text_of_spans(cache, program, part, {&span, 1});
    }
  }
}

Units units_of(const DiffSide& side, bool only_kernels) {
  const RecoveredObject& program = side.program;
  Units units;
  TextCache cache;
  std::map<std::string, std::string, std::less<>> metadata;
  std::string other_notes;
  for (const ElfNote& note : program.input->elf.notes()) {
    if (note.name != "GNU") other_notes += share_out_metadata(text_of_note(note, program), metadata);
  }
  if (!only_kernels) {
    units["(target)"] = describe_target(program.target) + '\n';
    add_sections(units, cache, program);
  }
  for (const RecoveredKernel& kernel : program.kernels) {
    if (only_kernels && std::find(side.kernels.begin(), side.kernels.end(), kernel.name) == side.kernels.end())
      continue;
    std::string& text = units[kernel.name];
    if (const auto spans = spans_of(program, kernel); only_kernels && !spans.empty())
      text = text_of_spans(cache, program, program.sections[kernel.section], spans);
    if (kernel.kind == KernelSymbol::Kind::descriptor) {
      text += format(".amdhsa_kernel {}\n{}.end_amdhsa_kernel\n", spell(kernel.name),
                     print_settings(program.target, decode_descriptor(program.target, kernel.descriptor), "  "));
    }
    if (const auto element = metadata.extract(std::string(kernel.name)))
      text += format(".amdgpu_metadata\n{}.end_amdgpu_metadata\n", element.mapped());
  }
  for (const auto& [name, text] : metadata) other_notes += text;
  if (!only_kernels) units["(notes)"] = other_notes;
  return units;
}

class Comparison {
 public:
  Comparison(std::string_view before, std::string_view after) : before_(lines_of(before)), after_(lines_of(after)) {
    const std::vector<std::uint32_t> first = number_lines(before_);
    partners_ = match_lines(first, number_lines(after_));
    part_changed_branches();
  }

  void write_hunks(std::string& out, std::string_view name, const DiffStyle& style) const {
    const std::vector<Change> changes = find_changes();
    for (std::size_t first = 0, last = 0; first < changes.size(); first = ++last) {
      while (last + 1 < changes.size() &&
             changes[last + 1].before - changes[last].before_end <= 2 * std::size_t(style.context))
        ++last;
      write_hunk(out, std::span(changes).subspan(first, last + 1 - first), name, style);
    }
  }

 private:
  struct Change {
    std::size_t before, before_end, after, after_end;
  };

  std::vector<std::uint32_t> number_lines(const Lines& lines) {
    std::vector<std::uint32_t> numbers;
    for (const std::string_view line : lines) {
      std::string key(line);
      if (const std::string_view label = label_in(line); !label.empty())
        key.replace(label.data() - line.data(), label.size(), ".L");
      numbers.push_back(numbers_.try_emplace(std::move(key), numbers_.size()).first->second);
    }
    return numbers;
  }

  static std::map<std::string_view, std::uint32_t> definitions(const Lines& lines) {
    std::map<std::string_view, std::uint32_t> found;
    for (std::uint32_t i = 0; i < lines.size(); ++i) {
      if (const std::string_view label = label_in(lines[i]); defines(lines[i], label)) found[label] = i;
    }
    return found;
  }

  void part_changed_branches() {
    const auto old_labels = definitions(before_), new_labels = definitions(after_);
    for (std::size_t i = 0; i < before_.size(); ++i) {
      const std::string_view label = partners_[i] == unmatched ? "" : label_in(before_[i]);
      if (label.empty() || defines(before_[i], label)) continue;
      const auto from = old_labels.find(label), to = new_labels.find(label_in(after_[partners_[i]]));
      const bool was_here = from != old_labels.end(), is_here = to != new_labels.end();
      if (was_here != is_here || (was_here && partners_[from->second] != to->second)) partners_[i] = unmatched;
    }
  }

  [[nodiscard]] std::vector<Change> find_changes() const {
    std::vector<Change> changes;
    for (std::size_t i = 0, j = 0; i < before_.size() || j < after_.size(); ++i, ++j) {
      Change change{i, i, j, j};
      while (i < before_.size() && partners_[i] == unmatched) ++i;
      change.before_end = i;
      change.after_end = j = i < before_.size() ? partners_[i] : after_.size();
      if (change.before != i || change.after != j) changes.push_back(change);
    }
    return changes;
  }

  void write_hunk(std::string& out, std::span<const Change> changes, std::string_view name,
                  const DiffStyle& style) const {
    const auto add = [&](std::string_view colour, char sign, std::string_view line) {
      out += style.colour && !colour.empty() ? format("\x1b[{}m{}{}\x1b[0m\n", colour, sign, line)
                                             : format("{}{}\n", sign, line);
    };
    const std::size_t lead = std::min<std::size_t>(style.context, changes[0].before);
    const std::size_t tail = std::min<std::size_t>(style.context, before_.size() - changes.back().before_end);
    const auto range = [&](std::size_t begin, std::size_t end) {
      const std::size_t count = end + tail - (begin - lead);
      return format("{},{}", begin - lead + (count == 0 ? 0 : 1), count);
    };
    add("36", '@',
        format("@ -{} +{} @@ {}", range(changes[0].before, changes.back().before_end),
               range(changes[0].after, changes.back().after_end), printable(std::string(name))));
    std::size_t at = changes[0].after - lead;
    for (const Change& change : changes) {
      for (; at < change.after; ++at) add("", ' ', after_[at]);
      for (std::size_t i = change.before; i < change.before_end; ++i) add("31", '-', before_[i]);
      for (; at < change.after_end; ++at) add("32", '+', after_[at]);
    }
    for (const std::size_t end = at + tail; at < end; ++at) add("", ' ', after_[at]);
  }

  Lines before_, after_;
  tsl::robin_map<std::string, std::uint32_t> numbers_;
  std::vector<std::uint32_t> partners_;
};

}  // namespace

std::string diff_programs(const DiffSide& before, const DiffSide& after, const DiffStyle& style) {
  const Units old_units = units_of(before, style.only_kernels), new_units = units_of(after, style.only_kernels);
  std::string hunks;
  for (const Unit& unit : old_units.list) {
    const Unit* other = new_units.find(unit.name);
    if (other != nullptr && other->text == unit.text) continue;
    Comparison(unit.text, other == nullptr ? std::string_view() : other->text).write_hunks(hunks, unit.name, style);
  }
  for (const Unit& unit : new_units.list) {
    if (old_units.find(unit.name) == nullptr) Comparison("", unit.text).write_hunks(hunks, unit.name, style);
  }
  if (hunks.empty()) return hunks;
  return format("--- {}\n+++ {}\n{}", printable(before.program.input->name), printable(after.program.input->name),
                hunks);
}

}  // namespace wavesmith::core
