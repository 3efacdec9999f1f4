#include "cli/instruction_json.hpp"

#include <fmt/format.h>

namespace wavesmith::cli {
namespace {

void add_operand(Json& json, const Operand& operand, std::string_view text) {
  constexpr std::string_view kinds[] = {"off", "register", "integer", "real", "immediate"};
  json.member("name", operand.name);
  json.member("type", operand.type);
  json.member("kind", kinds[unsigned(operand.kind)]);
  json.member("text", text);
  if (operand.kind == OperandKind::reg) {
    json.member("value", operand.reg.name());
  } else if (operand.kind == OperandKind::real) {
    json.member("value", operand.real);
  } else if (operand.kind != OperandKind::off) {
    json.member("value", operand.integer);
  }
  if (operand.literal_size != 0) json.member("literal_size", operand.literal_size);
  const std::pair<std::string_view, bool> flags[] = {{"read", operand.read},
                                                     {"written", operand.written},
                                                     {"neg", operand.neg},
                                                     {"abs", operand.abs},
                                                     {"sext", operand.sext},
                                                     {"second", operand.second},
                                                     {"as_inline", operand.as_inline}};
  for (const auto& [name, set] : flags) {
    if (set) json.member(name, true);
  }
}

}  // namespace

void add_instruction(Json& json, const Instruction& instruction) {
  json.member("text", instruction.text());
  json.member("bytes", core::format("{:02x}", fmt::join(instruction.bytes(), "")));
  json.member("size", instruction.size());
  json.member("valid", instruction.valid());
  json.member("mnemonic", instruction.mnemonic());
  if (instruction.has(Trait::dual)) json.member("second_mnemonic", instruction.second_mnemonic());
  json.member("encoding", instruction.encoding());
  std::size_t index = 0;
  json.objects("operands", instruction.operands(), [&](const Operand& each) {
    add_operand(json, each, instruction.operand_text(index));
    const std::vector<OperandField> fields = instruction.operand_fields(index++);
    if (fields.empty()) return;
    json.objects("fields", fields, [&](const OperandField& field) {
      json.member("name", field.name);
      json.member("value", field.value);
      if (!field.symbol.empty()) json.member("symbol", field.symbol);
    });
  });
  json.key("modifiers");
  json.object([&] {
    for (const Modifier& modifier : instruction.modifiers()) json.member(modifier.name, modifier.value);
  });
  if (const std::optional<std::uint64_t> target = instruction.branch_target())
    json.member("branch_target", std::int64_t(*target));
  json.values("reads", instruction.reads(), &Register::name);
  json.values("writes", instruction.writes(), &Register::name);
  json.values("traits", instruction.traits(), trait_name);
  json.values("counters", instruction.counters());
}

}  // namespace wavesmith::cli
