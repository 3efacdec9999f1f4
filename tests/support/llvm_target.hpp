// LLVM's machine-code layer in process, as a judge for tests and a rival for benchmarks.
#pragma once

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

#include <memory>
#include <string>

namespace wavesmith::testing {

/// What many runs can share.
struct LlvmTarget {
  llvm::Triple triple{"amdgcn-amd-amdhsa"};
  llvm::MCTargetOptions options;
  const llvm::Target* target = nullptr;
  std::unique_ptr<llvm::MCRegisterInfo> registers;
  std::unique_ptr<llvm::MCAsmInfo> syntax;
  std::unique_ptr<llvm::MCInstrInfo> instructions;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;

  LlvmTarget(const std::string& processor, const std::string& attributes) {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmParser();
    LLVMInitializeAMDGPUDisassembler();
    std::string error;
    target = llvm::TargetRegistry::lookupTarget(triple, error);
    registers.reset(target->createMCRegInfo(triple));
    syntax.reset(target->createMCAsmInfo(*registers, triple, options));
    instructions.reset(target->createMCInstrInfo());
    subtarget.reset(target->createMCSubtargetInfo(triple, processor, attributes));
  }
};

/// One run over a text, which must outlive it.
struct LlvmSession {
  const LlvmTarget& shared;
  llvm::SourceMgr sources;
  llvm::MCContext context;
  std::unique_ptr<llvm::MCObjectFileInfo> file_info;

  LlvmSession(const LlvmTarget& target, const std::string& text)
      : shared(target),
        context(target.triple, target.syntax.get(), target.registers.get(), target.subtarget.get(), &sources,
                &target.options),
        file_info(target.target->createMCObjectFileInfo(context, true)) {
    context.setObjectFileInfo(file_info.get());
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  }

  /// Returns whether there was no error.
  bool assemble(llvm::MCStreamer& streamer) {
    const std::unique_ptr<llvm::MCAsmParser> parser(createMCAsmParser(sources, context, streamer, *shared.syntax));
    const std::unique_ptr<llvm::MCTargetAsmParser> instructions(
        shared.target->createMCAsmParser(*shared.subtarget, *parser, *shared.instructions, shared.options));
    parser->setTargetParser(*instructions);
    return !parser->Run(false);
  }
};

}  // namespace wavesmith::testing
