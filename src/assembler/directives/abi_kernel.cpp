// `.amdhsa_kernel` and `.amd_kernel_code_t`. Compilers write register counts as symbols that they define further on,
// so the bytes are emitted at once with what is known, and written again after layout.
#include "assembler/directives/abi.hpp"
#include "base/format.hpp"
#include "base/spelling.hpp"
#include "object/elf/elf.hpp"
#include "object/kernel/descriptor.hpp"
#include "object/kernel/kernel_code.hpp"

namespace wavesmith::core {
namespace {

constexpr std::string_view field_prefix = ".amdhsa_";
constexpr std::size_t size_field_count = 3;  // the descriptor's first words, which a relocation can fill
constexpr std::size_t after_entry = descriptor_entry_offset + 8;

struct KernelHeader {
  KernelCode code{};
  std::vector<LateValue> late;
  Place place;
};

void finish(Assembler& as, KernelDraft& kernel) {
  bool clean = true;
  for (const LateValue& late : kernel.late) {
    const bool relocatable = late.field < size_field_count;
    const auto value = relocatable ? known_value(as, late.value) : required_value(as, late.value, late.position);
    if (value) clean &= settle_field(as, kernel, late, *value);
  }
  if (auto problem = clean ? check_settings(as.target, kernel.settings) : std::nullopt) {
    Position position = kernel.position;
    for (const LateValue& late : kernel.late) {
      if (KernelField(late.field) == problem->field) position = late.position;
    }
    report(as, Severity::error, position, std::move(problem->message));
  }
  const Descriptor bytes = encode_descriptor(as.target, kernel.settings);
  overwrite(as, kernel.rest, Bytes(bytes).subspan(after_entry));
  if (as.options.observer != nullptr) as.options.observer->kernel(kernel.name, kernel.settings, kernel.position);
}

void set_header_field(Assembler& as, KernelHeader& header, const KernelCodeField& field, std::int64_t value,
                      Position position) {
  set_field(header.code, field, value);
  std::string problem = check_range(field, value);
  if (problem.empty()) problem = check_field(as.target, header.code, field);
  if (!problem.empty()) report(as, Severity::error, position, std::move(problem));
}

void finish(Assembler& as, KernelHeader& header) {
  for (const LateValue& late : header.late) {
    if (const auto value = required_value(as, late.value, late.position))
      set_header_field(as, header, kernel_code_fields()[late.field], *value, late.position);
  }
  overwrite(as, header.place, header.code);
}

struct Unfinished : Extension {
  std::vector<KernelDraft> kernels;
  std::vector<KernelHeader> headers;

  void after_layout(Assembler& as) override {
    for (KernelDraft& kernel : kernels) finish(as, kernel);
    for (KernelHeader& header : headers) finish(as, header);
  }
};

std::vector<std::string> late_texts(Assembler& as, const std::vector<LateValue>& values, std::size_t field_count) {
  std::vector<std::string> texts(field_count);
  for (const LateValue& late : values) texts[late.field] = expression_text(as, late.value);
  return texts;
}

[[noreturn]] void refuse_field(Assembler& as, std::string_view name) {
  if (!name.starts_with(".amd")) fail(as, name, "expected an .amdhsa_ directive or .end_amdhsa_kernel");
  std::vector<std::string> names{".end_amdhsa_kernel"};
  for (unsigned i = 0; i < kernel_field_count; ++i) names.push_back(format(".amdhsa_{}", field_name(KernelField(i))));
  const std::vector<std::string_view> views(names.begin(), names.end());
  fail(as, name, format("the kernel descriptor has no {}{}", name, suggestion(name, views)));
}

[[noreturn]] void refuse_for_target(Assembler& as, std::string_view name, KernelField field) {
  ProcessorSet processors;
  for (unsigned i = 0; i < processor_count; ++i) {
    const bool real = processor_table[i].elf_machine != 0 || has_field(default_target(0), field);
    if (real && has_field(default_target(i), field)) processors.insert(i);
  }
  std::string_view advice;
  if (field == KernelField::system_sgpr_private_segment_wavefront_offset)
    advice = "; write .amdhsa_enable_private_segment";
  if (field == KernelField::enable_private_segment)
    advice = "; write .amdhsa_system_sgpr_private_segment_wavefront_offset";
  fail(as, name,
       format("{} is for {}, not {}{}", name, describe_processors(processors), processor_name(as.target), advice));
}

ForcedBits read_forced_bits(Assembler& as, std::string_view name) {
  if (!has(as, Quirk::own_directives))
    fail(as, name, format("llvm-mc has no {}; assemble this with 'wavesmith as'", name));
  const Number offset = read_number(as);
  expect(as, ',');
  const Number mask = read_number(as);
  expect(as, ',');
  const Number value = read_number(as);
  if (!fits_unsigned(offset.value, 6) || offset.value % 4 != 0 || offset.value / 8 == descriptor_entry_offset / 8) {
    fail(as, offset.where, "the offset must be a multiple of 4 below 64, and not that of the entry (16 or 20)");
  }
  if (!fits_unsigned(mask.value, 32)) fail(as, mask.where, "the mask must fit in 32 bits");
  if ((value.value & ~mask.value) != 0) fail(as, value.where, "the value has bits outside the mask");
  return {std::uint32_t(offset.value), std::uint32_t(mask.value), std::uint32_t(value.value)};
}

// The descriptor takes over the code's binding and visibility. The code becomes protected, since the distance between
// the two is fixed by the linker.
SymbolId define_descriptor(Assembler& as, std::string_view name, SymbolId code) {
  const SymbolId id = symbol_named(as, keep(as, std::string(name) + ".kd"));
  define_label(as, id, name);
  const std::uint32_t size = node_of(as, constant(descriptor_size));
  SourceSymbol& entry = as.symbols[code];
  SourceSymbol& descriptor = as.symbols[id];
  descriptor.binding = entry.binding_set                             ? entry.binding
                       : entry.kind == SourceSymbol::Kind::undefined ? STB_GLOBAL
                                                                     : STB_LOCAL;
  descriptor.binding_set = true;
  descriptor.visibility = entry.visibility;
  descriptor.type = STT_OBJECT;
  descriptor.size = size;
  if (entry.visibility == STV_DEFAULT) entry.visibility = STV_PROTECTED;
  return id;
}

void emit_descriptor(Assembler& as, std::string_view name, KernelDraft& kernel) {
  const SymbolId code = symbol_named(as, name);
  const SymbolId descriptor = define_descriptor(as, name, code);
  const Descriptor bytes = encode_descriptor(as.target, kernel.settings);
  for (std::size_t word = 0; word < descriptor_entry_offset / 4; ++word) {
    LateValue source{word, constant(load<std::uint32_t>(&bytes[4 * word])), kernel.position};
    for (const LateValue& late : kernel.late) {
      if (late.field == word && word < size_field_count) source = late;
    }
    emit_value(as, source.value, 4, source.position);
  }
  const Expression entry = reference(as, code, Specifier::rel64);
  emit_value(as, combine(as, Operator::subtract, entry, reference(as, descriptor)), 8, kernel.position);
  kernel.rest = here(as);
  emit_bytes(as, Bytes(bytes).subspan(after_entry));
  if (kernel.settings.is_given(KernelField::wavefront_size32) && has(as.target, Feature::wave64)) {
    declare_wave_size(as, code, kernel.settings[KernelField::wavefront_size32] != 0);
  }
}

[[noreturn]] void refuse_header_field(Assembler& as, std::string_view name) {
  if (name.empty()) fail_expected(as, "a field's name or .end_amd_kernel_code_t");
  std::vector<std::string_view> names;
  for (const KernelCodeField& field : kernel_code_fields()) names.emplace_back(field.name);
  fail(as, name, format("amd_kernel_code_t has no field '{}'{}", name, suggestion(name, names)));
}

void read_header_field(Assembler& as, std::string_view name, KernelHeader& header) {
  if (name == "max_scratch_backing_memory_byte_size") {  // old sources have it, and no runtime reads it
    read_rest(as);
    return;
  }
  const KernelCodeField* field = find_kernel_code_field(name);
  if (field == nullptr) refuse_header_field(as, name);
  const auto index = std::size_t(field - kernel_code_fields().data());
  expect(as, '=');
  const Operand operand = read_expression(as);
  const Position position = position_of(as, operand.where);
  const auto value = field->symbolic ? known_value(as, operand.value) : required_value(as, operand.value, position);
  std::erase_if(header.late, [&](const LateValue& late) { return late.field == index; });
  if (!value) {
    if (!field->symbolic) throw AbandonStatement{};
    header.late.push_back({index, operand.value, position});
    mark_used(as, operand.value);
    return;
  }
  set_header_field(as, header, *field, *value, position);
}

}  // namespace

void read_field_value(Assembler& as, KernelField field, KernelDraft& kernel) {
  Operand operand;
  if (is_needed_at_once(field)) {
    const Number number = read_number(as);
    operand = {constant(number.value), number.where};
  } else {
    operand = read_expression(as);
  }
  if (const auto value = known_value(as, operand.value)) {
    if (std::string problem = check_field(as.target, field, *value); !problem.empty()) {
      fail(as, operand.where, std::move(problem));
    }
    kernel.settings.set(field, *value);
  } else {
    kernel.settings.set(field, 0);
    kernel.settings.unknown |= KernelSettings::bit(field);
    kernel.late.push_back({std::size_t(field), operand.value, position_of(as, operand.where)});
    mark_used(as, operand.value);
  }
}

std::optional<KernelField> read_field(Assembler& as, std::string_view name, KernelDraft& kernel) {
  if (name == forced_bits_directive) {
    kernel.settings.forced.push_back(read_forced_bits(as, name));
    return std::nullopt;
  }
  const auto field =
      name.starts_with(field_prefix) ? find_kernel_field(name.substr(field_prefix.size())) : std::nullopt;
  if (!field) refuse_field(as, name);
  if (!has_field(as.target, *field)) refuse_for_target(as, name, *field);
  if (kernel.settings.is_given(*field)) fail(as, name, format("this kernel already has {}", name));
  read_field_value(as, *field, kernel);
  return field;
}

bool settle_field(Assembler& as, KernelDraft& kernel, const LateValue& late, std::int64_t value) {
  const auto field = KernelField(late.field);
  kernel.settings.set(field, value);
  kernel.settings.unknown &= ~KernelSettings::bit(field);
  std::string problem = check_field(as.target, field, value);
  if (problem.empty()) return true;
  report(as, Severity::error, late.position, std::move(problem));
  return false;
}

void write_descriptor(Assembler& as, std::string_view name, KernelDraft& kernel) {
  emit_descriptor(as, name, kernel);
  if (as.options.observer != nullptr) as.options.observer->kernel(kernel.name, kernel.settings, kernel.position);
  if (prints_text(as)) {
    print_text(as, format("\t.amdhsa_kernel {}\n{}\t.end_amdhsa_kernel\n", name,
                          print_settings(as.target, kernel.settings, "\t\t",
                                         late_texts(as, kernel.late, kernel_field_count))));
  }
  if (as.error_count == 0 && !kernel.late.empty()) extension<Unfinished>(as).kernels.push_back(kernel);
}

void amdhsa_kernel(Assembler& as) {
  require_hsa(as, true, ".end_amdhsa_kernel");
  const std::string_view name = read_name(as);
  expect_end(as);
  KernelDraft kernel{
      .name = std::string(name), .settings = default_settings(as.target), .position = position_of(as, name)};
  std::array<std::string_view, kernel_field_count> lines;
  const bool clean = read_block(as, ".end_amdhsa_kernel", [&](std::string_view directive) {
    if (const auto field = read_field(as, directive, kernel)) lines[unsigned(*field)] = directive;
  });
  if (auto problem = clean ? check_settings(as.target, kernel.settings) : std::nullopt) {
    const std::string_view line = lines[unsigned(problem->field)];
    report(as, Severity::error, line.empty() ? name : line, std::move(problem->message));
    kernel.late.clear();
  }
  // After an error too, so that what refers to the descriptor brings no second one.
  write_descriptor(as, name, kernel);
}

void amd_kernel_code(Assembler& as) {
  require_hsa(as, false, ".end_amd_kernel_code_t");
  expect_end(as);
  KernelHeader header{.code = default_kernel_code(as.target)};
  read_block(as, ".end_amd_kernel_code_t", [&](std::string_view name) { read_header_field(as, name, header); });
  header.place = here(as);
  emit_bytes(as, header.code);
  if (prints_text(as)) {
    print_text(
        as, format("\t.amd_kernel_code_t\n{}\t.end_amd_kernel_code_t\n",
                   print_kernel_code(header.code, "\t\t", late_texts(as, header.late, kernel_code_fields().size()))));
  }
  if (!header.late.empty()) extension<Unfinished>(as).headers.push_back(std::move(header));
}

}  // namespace wavesmith::core
