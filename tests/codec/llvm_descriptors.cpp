// It goes through LLVM's assembler, because its disassembler knows neither gfx6 nor gfx7.
#include "llvm_descriptors.hpp"

#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCStreamer.h>

#include "support/llvm_target.hpp"

namespace wavesmith::testing {
namespace {

// LLVM names the whole of exec and vcc in either wave size, and has registers that stand for counters.
void add_registers(Facts& facts, const std::string& verb, llvm::ArrayRef<llvm::MCPhysReg> list,
                   const llvm::MCRegisterInfo& info) {
  for (const llvm::MCPhysReg each : list) {
    llvm::StringRef name = info.getName(each);
    name.consume_back("_LO");
    if (!name.ends_with("cnt")) facts.insert(verb + (name == "FLAT_SCR" ? "flat_scratch" : name.lower()));
  }
}

class Collector final : public llvm::MCStreamer {
 public:
  Collector(llvm::MCContext& context, const LlvmTarget& target, const llvm::SourceMgr& sources,
            std::vector<std::optional<Facts>>& found)
      : MCStreamer(context), target_(target), sources_(sources), found_(found) {}

  void emitInstruction(const llvm::MCInst& instruction, const llvm::MCSubtargetInfo&) override {
    const llvm::MCInstrDesc& descriptor = target_.instructions->get(instruction.getOpcode());
    Facts facts{std::to_string(descriptor.getNumDefs()) + " results"};
    add_registers(facts, "reads ", descriptor.implicit_uses(), *target_.registers);
    add_registers(facts, "writes ", descriptor.implicit_defs(), *target_.registers);
    if (descriptor.mayLoad()) facts.insert("load");
    if (descriptor.mayStore()) facts.insert("store");
    if (descriptor.isBranch()) facts.insert("branch");
    if (descriptor.isCall()) facts.insert("call");
    if (descriptor.isCompare()) facts.insert("compare");
    found_.at(sources_.FindLineNumber(instruction.getLoc()) - 1) = std::move(facts);
  }
  bool emitSymbolAttribute(llvm::MCSymbol*, llvm::MCSymbolAttr) override { return true; }
  void emitCommonSymbol(llvm::MCSymbol*, std::uint64_t, llvm::Align) override {}

 private:
  const LlvmTarget& target_;
  const llvm::SourceMgr& sources_;
  std::vector<std::optional<Facts>>& found_;
};

}  // namespace

bool llvm_knows_processor(const std::string& name) {
  return LlvmTarget("gfx900", "").subtarget->isCPUStringValid(name);
}

bool llvm_knows_mnemonic(const std::string& name) {
  const LlvmTarget target("gfx900", "");
  const std::string text = name + "\n";
  LlvmSession session(target, text);
  bool unknown = false;
  session.sources.setDiagHandler(
      [](const llvm::SMDiagnostic& message, void* result) {
        *static_cast<bool*>(result) = message.getMessage().starts_with("invalid instruction");
      },
      &unknown);
  std::vector<std::optional<Facts>> found(1);
  Collector collector(session.context, target, session.sources, found);
  target.target->createNullTargetStreamer(collector);
  session.assemble(collector);
  return !unknown;
}

std::vector<std::optional<Facts>> llvm_facts(const std::vector<std::string>& lines, const std::string& processor,
                                             const std::string& attributes) {
  std::string text;
  for (const std::string& line : lines) text.append(line).append("\n");
  const LlvmTarget target(processor, attributes);
  LlvmSession session(target, text);
  session.sources.setDiagHandler([](const llvm::SMDiagnostic&, void*) {});
  std::vector<std::optional<Facts>> found(lines.size());
  Collector collector(session.context, target, session.sources, found);
  target.target->createNullTargetStreamer(collector);
  session.assemble(collector);
  return found;
}

}  // namespace wavesmith::testing
