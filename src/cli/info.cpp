// `wavesmith info`: the processors, their instructions, and what one instruction means.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cli/commands.hpp"
#include "cli/frame/terminal.hpp"
#include "cli/info_lists.hpp"
#include "cli/instruction_json.hpp"
#include "wavesmith/database.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

constexpr std::size_t line_width = 100;

// `label  word word ...`, folded under the first word. Nothing if there are no words.
template <typename List, typename Show = std::identity>
std::string labelled(std::string_view label, const List& list, Show show = {}) {
  constexpr std::size_t indent = 14;
  std::string text;
  std::size_t column = line_width;
  for (const auto& item : list) {
    const std::string word(std::invoke(show, item));
    if (column + 1 + word.size() > line_width) {
      text += text.empty() ? format("  {:{}}", label, indent - 3) : format("\n{:{}}", "", indent - 1);
      column = indent - 1;
    }
    text += ' ' + word;
    column += 1 + word.size();
  }
  return text.empty() ? text : text + '\n';
}

std::vector<unsigned> wave_sizes(const Target& target) {
  std::vector<unsigned> sizes;
  if (target.has("wave32")) sizes.push_back(32);
  if (target.has("wave64")) sizes.push_back(64);
  return sizes;
}

void add_processor(Json& json, const Target& target) {
  json.member("name", target.processor());
  json.member("generation", target.generation());
  json.values("other_names", target.other_names());
  json.values("wave_sizes", wave_sizes(target));
  json.member("sgprs", target.sgpr_count());
  json.member("vgprs", target.vgpr_count());
  json.member("agprs", target.agpr_count());
  json.values("features", target.features());
}

void show_processors(const std::vector<Target>& targets) {
  print("PROCESSOR        GENERATION  WAVE   SGPR  VGPR  AGPR  INSTRUCTIONS  OTHER NAMES\n");
  for (const Target& target : targets) {
    const std::string names = format("{}", fmt::join(target.other_names(), " "));
    print(format("{:16} {:11} {:5} {:5} {:5} {:5} {:13}{}{}\n", target.processor(), target.generation(),
                 format("{}", fmt::join(wave_sizes(target), ",")), target.sgpr_count(), target.vgpr_count(),
                 target.agpr_count(), mnemonics(target).size(), names.empty() ? "" : "  ", names));
  }
}

std::string form_text(const Form& form) {
  std::string text = format("  {} ({}, opcode {:#x}, {} bytes)\n", form.name, form.encoding, form.opcode, form.size);
  for (const FormOperand& operand : form.operands) {
    const char* role = operand.written ? (operand.read ? "in, out" : "out") : operand.read ? "in" : "";
    text += format("    {:13} {:8} {:8} {}{}{}{}\n", operand.name, operand.type, role, operand.accepts,
                   operand.neg ? "; neg" : "", operand.abs ? "; abs" : "", operand.sext ? "; sext" : "");
  }
  if (!form.modifiers.empty()) text += format("    {:13} {}\n", "modifiers", fmt::join(form.modifiers, " "));
  return text;
}

void add_form(Json& json, const Form& form) {
  json.member("name", form.name);
  json.member("encoding", form.encoding);
  json.member("opcode", form.opcode);
  json.member("size", form.size);
  json.objects("operands", form.operands, [&](const FormOperand& operand) {
    json.member("name", operand.name);
    json.member("type", operand.type);
    json.member("registers", operand.registers);
    json.member("read", operand.read);
    json.member("written", operand.written);
    json.member("neg", operand.neg);
    json.member("abs", operand.abs);
    json.member("sext", operand.sext);
    json.member("accepts", operand.accepts);
  });
  json.member("operation", form.operation);
  json.values("modifiers", form.modifiers);
  json.values("traits", form.traits, trait_name);
}

std::string operation_text(std::string_view operation) {
  std::string text;
  for (const std::string_view line : split(operation, '\n'))
    text += format("  {:11} {}\n", text.empty() ? "does" : "", line);
  return text;
}

std::string layouts_text(const std::vector<MatrixLayout>& layouts) {
  std::string text;
  for (const MatrixLayout& each : layouts) {
    const std::string blocks = each.blocks > 1 ? format("{} blocks of ", each.blocks) : "";
    const std::string offset = each.first_bit != 0 ? format(", from bit {}", each.first_bit) : "";
    text += format("  {:11} {}{} x {} {}; each of {} lanes has {} of {} bits{}\n", format("matrix {}", each.matrix),
                   blocks, each.rows, each.columns, each.type, each.lanes.size(),
                   each.items.size() == 1 ? "1 item" : format("{} items", each.items.size()), each.item_bits, offset);
    if (each.blocks > 1) text += format("{:14}block  = {}\n", "", each.block);
    text += format("{0:14}row    = {1}\n{0:14}column = {2}\n", "", each.row, each.column);
  }
  return text;
}

void add_layouts(Json& json, const std::vector<MatrixLayout>& layouts) {
  if (layouts.empty()) return;
  json.objects("matrix_layouts", layouts, [&](const MatrixLayout& each) {
    json.member("matrix", each.matrix);
    json.member("type", each.type);
    json.member("blocks", each.blocks);
    json.member("rows", each.rows);
    json.member("columns", each.columns);
    json.member("lanes", each.lanes.size());
    json.member("items", each.items.size());
    json.member("item_bits", each.item_bits);
    json.member("first_bit", each.first_bit);
    json.member("block", each.block);
    json.member("row", each.row);
    json.member("column", each.column);
  });
}

// Processors on which an instruction has the same forms.
struct Variant {
  std::vector<std::string_view> processors;
  std::vector<Form> forms;
  std::vector<MatrixLayout> layouts;
  std::string text;
};

template <typename Item>
void add_new(std::vector<Item>& list, const std::vector<Item>& more) {
  for (const Item& item : more) {
    if (std::ranges::find(list, item) == list.end()) list.push_back(item);
  }
}

struct Entry {
  std::vector<std::string_view> processors;  // all that have it, whichever were asked for
  std::vector<std::string_view> other_names;
  std::vector<Trait> traits;  // that every form has
  std::vector<Variant> variants;
};

Entry look_up(std::string_view mnemonic, const std::vector<Target>& targets) {
  Entry entry;
  for (const Target& target : processors()) {
    if (target.has_mnemonic(mnemonic)) entry.processors.push_back(target.processor());
  }
  for (const Target& target : targets) {
    Variant found{{}, forms(target, mnemonic), matrix_layouts(target, mnemonic)};
    if (found.forms.empty()) continue;
    if (entry.variants.empty()) entry.traits = found.forms[0].traits;
    for (const Form& form : found.forms) {
      found.text += form_text(form);
      std::erase_if(entry.traits,
                    [&](Trait trait) { return std::ranges::find(form.traits, trait) == form.traits.end(); });
    }
    found.text += operation_text(found.forms[0].operation) + layouts_text(found.layouts);
    add_new(entry.other_names, other_names(target, mnemonic));
    auto same = std::ranges::find(entry.variants, found.text, &Variant::text);
    if (same == entry.variants.end()) same = entry.variants.insert(same, std::move(found));
    same->processors.push_back(target.processor());
  }
  return entry;
}

void add_entry(Json& json, const Entry& entry) {
  json.values("processors", entry.processors);
  json.values("other_names", entry.other_names);
  json.array("forms", [&] {
    for (const Variant& variant : entry.variants) {
      for (const Form& form : variant.forms) {
        json.object([&] {
          add_form(json, form);
          add_layouts(json, variant.layouts);
          json.values("processors", variant.processors);
        });
      }
    }
  });
}

std::string entry_text(const Entry& entry) {
  std::string text = labelled("other names", entry.other_names) + labelled("processors", entry.processors);
  for (const Variant& variant : entry.variants) {
    text += '\n' + labelled("on", variant.processors) + variant.text;
  }
  return text;
}

// One 32-bit word, with its highest bit on the left as in AMD's guides.
std::string diagram_of_word(std::span<const BitField> fields) {
  std::string positions = "  ", rule = "  ", names = "  ", values = "  ";
  for (auto field = fields.rbegin(); field != fields.rend(); ++field) {
    const unsigned last = field->position + field->length - 1;
    const std::string range = field->length == 1 ? format("{}", last) : format("{}:{}", last, field->position);
    const std::size_t width = std::max({range.size(), field->name.size(), std::size_t{field->length}});
    positions += format(" {:^{}}", range, width);
    rule += '+' + std::string(width, '-');
    names += format("|{:^{}}", field->name, width);
    values += format("|{:^{}}", format("{:0{}b}", field->value, field->length), width);
  }
  positions.erase(positions.find_last_not_of(' ') + 1);
  return format("{0}\n{1}+\n{2}|\n{3}|\n{1}+\n", positions, rule, names, values);
}

std::string operation_of(const Instruction& instruction) {
  std::string lines;
  for (const std::string_view half : {instruction.mnemonic(), instruction.second_mnemonic()}) {
    const std::vector<Form> all = half.empty() ? std::vector<Form>() : forms(instruction.target(), half);
    if (!all.empty()) lines += format("{}{}", lines.empty() ? "" : "\n", all[0].operation);
  }
  return lines;
}

std::string instruction_text(const Instruction& instruction) {
  const Target target = instruction.target();
  std::string text = format("{}\n", instruction.text());
  text += format("  {:11} {}, wave{}\n", "target", target.id(), target.wave_size());
  text += format("  {:11} {}\n", "encoding", instruction.encoding());
  text += format("  {:11} {:02x}\n\n", "bytes", fmt::join(instruction.bytes(), " "));
  const std::vector<BitField> fields = instruction.fields();
  for (auto first = fields.begin(); first != fields.end();) {
    const auto next =
        std::find_if(first + 1, fields.end(), [](const BitField& field) { return field.position % 32 == 0; });
    text += diagram_of_word({std::exchange(first, next), next});
  }
  text += '\n' + labelled("reads", instruction.reads(), &Register::name) +
          labelled("writes", instruction.writes(), &Register::name);
  std::vector<RegisterAccess> partial = instruction.accesses();
  std::erase_if(partial,
                [](const RegisterAccess& access) { return !access.partial || access.reg.part != RegisterPart::whole; });
  text += labelled("in part", partial, [](const RegisterAccess& access) { return access.reg.name(); });
  text += labelled("traits", instruction.traits(), trait_name) + labelled("counters", instruction.counters());
  if (const std::optional<std::uint64_t> distance = instruction.branch_target())
    text += format("  {:11} {:+} bytes from its start\n", "goes to", std::int64_t(*distance));
  return text + operation_text(operation_of(instruction)) + layouts_text(matrix_layouts(instruction));
}

void add_explained(Json& json, const Instruction& instruction) {
  json.member("target", instruction.target().id());
  add_instruction(json, instruction);
  json.member("operation", operation_of(instruction));
  add_layouts(json, matrix_layouts(instruction));
  json.objects("fields", instruction.fields(), [&](const BitField& field) {
    json.member("name", field.name);
    json.member("position", field.position);
    json.member("length", field.length);
    json.member("value", field.value);
  });
}

// The chosen processor, or else each one that the other options suit.
std::vector<Target> chosen_targets(const TargetOptions& options) {
  if (!options.mcpu.empty()) return {Target(options)};
  std::vector<Target> targets;
  for (const Target& target : processors()) {
    if (options.wave_size == 0 || target.has(options.wave_size == 32 ? "wave32" : "wave64"))
      targets.push_back(target.with(options));
  }
  return targets;
}

// Among several, the newest processor that takes the line, or failing that its mnemonic.
Target target_for(std::string_view line, std::string_view mnemonic, std::vector<Target> targets) {
  if (targets.size() == 1) return targets[0];
  std::erase_if(targets, [](const Target& target) { return target.processor().ends_with("generic"); });
  std::ranges::reverse(targets);
  auto found = std::ranges::find_if(targets, [&](const Target& target) { return target.accepts(line); });
  if (found == targets.end())
    found = std::ranges::find_if(targets, [&](const Target& target) { return target.has_mnemonic(mnemonic); });
  return found == targets.end() ? targets[0] : *found;
}

void explain(std::string_view line, const std::vector<Target>& targets, bool as_json) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  line = line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
  const std::string_view mnemonic = line.substr(0, line.find_first_of(" \t"));
  const Entry entry = mnemonic == line ? look_up(mnemonic, targets) : Entry();
  const auto is_known = [&](const Target& each) { return each.has_mnemonic(mnemonic); };
  if (mnemonic == line && !line.empty() && std::ranges::none_of(processors(), is_known) &&
      show_matches(line, targets, as_json))
    return;
  const Target target = target_for(line, mnemonic, targets);
  // A mnemonic such as s_endpgm is a whole instruction too.
  std::optional<Instruction> instruction;
  if (entry.variants.empty() || target.accepts(line)) instruction = Instruction::parse(target, line);

  if (!as_json) {
    print(instruction ? instruction_text(*instruction)
                      : format("{}\n", mnemonic) + labelled("traits", entry.traits, trait_name));
    if (!entry.variants.empty()) print(entry_text(entry));
    return;
  }
  print_json([&](Json& json) {
    if (instruction) {
      add_explained(json, *instruction);
    } else {
      json.member("mnemonic", mnemonic);
      json.values("traits", entry.traits, trait_name);
    }
    if (!entry.variants.empty()) add_entry(json, entry);
  });
}

int run(const Arguments& arguments) {
  const TargetOptions options = arguments.target_options();
  const std::vector<Target> targets = chosen_targets(options);
  const bool as_json = arguments.has("--json");
  arguments.allow_one_of({"--compare", "--search"});
  const std::string words = format("{}", fmt::join(arguments.operands(), " "));
  if (arguments.has("--compare")) {
    if (options.mcpu.empty()) throw UsageError("--compare needs --mcpu, for the processor to start from");
    show_comparison(targets[0],
                    Target(TargetOptions{.mcpu = arguments.value("--compare"), .llvm_version = options.llvm_version}),
                    words, as_json);
  } else if (arguments.has("--search")) {
    if (!show_matches(words, targets, as_json)) core::throw_error("no instruction has '{}' in its name", words);
  } else if (!arguments.operands().empty()) {
    explain(words, targets, as_json);
  } else if (!as_json) {
    options.mcpu.empty() ? show_processors(targets) : void(show_matches("", targets, false));
  } else if (options.mcpu.empty()) {
    print_json([&](Json& json) {
      json.objects("processors", targets, [&](const Target& each) { add_processor(json, each); });
    });
  } else {
    print_json([&](Json& json) {
      add_processor(json, targets[0]);
      json.values("instructions", mnemonics(targets[0]));
    });
  }
  return 0;
}

constexpr Option options[] = {
    {"--search", "", "List the instructions that have these words in their names, even if one is a whole name"},
    {"--compare", "T", "List what differs between the instructions of --mcpu and of this processor"},
    {"--json", "", "Write JSON"},
};

}  // namespace

constexpr Command info_command{
    .name = "info",
    .summary = "Look up processors, mnemonics and instructions",
    .operands = "[INSTRUCTION...]",
    .options = options,
    .run = run,
    .takes_target = true,
    .description =
        "  wavesmith info                                        the processors\n"
        "  wavesmith info --mcpu gfx942                          its instructions\n"
        "  wavesmith info v_add_f32                              forms, operands, processors and other names\n"
        "  wavesmith info 'v_add_f32 v0, 1.0, v1' --mcpu gfx942  bytes, bit fields, reads and writes\n"
        "  wavesmith info mfma_f32_16                            the instructions with that in their names\n"
        "  wavesmith info --mcpu gfx90a --compare gfx942 [PART]  what is gone, renamed, changed and new\n"
        "Without --mcpu, an instruction is shown for the newest processor that takes it.",
};

}  // namespace wavesmith::cli
