#include "cli/dis_json.hpp"

#include <algorithm>
#include <utility>

#include "api/cpp/instruction.hpp"
#include "cli/instruction_json.hpp"
#include "program/bank_flow.hpp"

namespace wavesmith::cli {
namespace {

using BankChanges = std::vector<core::BankChange>;

// By address in memory, which tells sections apart. A kernel goes on through the runs that follow it without a gap.
BankChanges trace_banks(const std::vector<Function>& list) {
  BankChanges changes;
  for (auto first = list.begin(), next = first; first != list.end(); first = next) {
    std::span<const std::uint8_t> code = first->code;
    for (++next; next != list.end() && !next->is_kernel && next->code.data() == code.data() + code.size(); ++next)
      code = {code.data(), code.size() + next->code.size()};
    core::trace_banks(code, std::uintptr_t(code.data()), to_core(first->target), changes);
  }
  std::ranges::stable_sort(changes, {}, &core::BankChange::offset);
  return changes;
}

// It streams, for a library's JSON runs to gigabytes.
void add_function(Json& json, const Function& function, const BankChanges& banks, const TextOutput& output) {
  constexpr std::size_t chunk = 1 << 16;
  json.untrusted("name", function.name);
  json.member("kernel", function.is_kernel);
  json.member("address", function.address);
  json.member("wave_size", function.target.wave_size());
  json.array("instructions", [&] {
    for (std::size_t at = 0; at < function.code.size();) {
      Instruction instruction = decode(function.code.subspan(at), function.target, function.address + at);
      state_of(instruction).banks = core::banks_at(banks, std::uintptr_t(&function.code[at]));
      json.object([&] {
        json.member("address", instruction.address());
        add_instruction(json, instruction);
      });
      at += instruction.size();
      if (json.size() > chunk) output.write(json.take());
    }
  });
}

void add_object(Json& json, const std::string& name, const Target& target, const std::vector<Function>& list,
                const TextOutput& output) {
  const BankChanges banks = trace_banks(list);
  json.object([&] {
    json.untrusted("name", name);
    json.member("target", target.id());
    json.objects("functions", list, [&](const Function& each) { add_function(json, each, banks, output); });
  });
}

template <typename Fill>
void write_objects(const TextOutput& output, Fill fill) {
  Json json;
  json.object([&] { json.array("objects", [&] { fill(json); }); });
  output.write(json.take() + '\n');
}

}  // namespace

bool write_json(const Binary& binary, const DisassemblyOptions& options, const TextOutput& output) {
  // In a container the processor chooses objects, and in a lone object it overrides.
  TargetOptions overrides = options.target;
  const std::string mcpu = binary.is_code_object() ? "" : std::exchange(overrides.mcpu, {});
  const std::vector<std::size_t> chosen = binary.find({mcpu, options.kernel});
  bool clean = true;
  write_objects(output, [&](Json& json) {
    for (const std::size_t& index : chosen) {
      std::optional<CodeObject> object;
      std::vector<Function> list;
      try {
        object = binary.object(index, options.target.mcpu);
        list = functions(*object, overrides);
      } catch (const Error& error) {
        if (chosen.size() == 1) throw;
        output.message(Severity::error, error.what());
        clean = false;
        continue;
      }
      if (!options.kernel.empty()) {
        const std::vector<std::string> names = object->find_kernels(options.kernel);
        std::erase_if(list, [&](const Function& each) { return std::ranges::find(names, each.name) == names.end(); });
      }
      add_object(json, object->name(), object->target().with(overrides), list, output);
      if (output.progress) output.progress(double(&index - chosen.data() + 1) / double(chosen.size()));
    }
  });
  return clean;
}

void write_raw_json(std::span<const std::uint8_t> code, const DisassemblyOptions& options, const TextOutput& output) {
  const Target target(options.target);
  write_objects(output, [&](Json& json) { add_object(json, "", target, {{.code = code, .target = target}}, output); });
}

}  // namespace wavesmith::cli
