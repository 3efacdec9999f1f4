// LLVM's side, with all that can be set up once left out of the time. Its linker reads and writes only files, so
// those are in memory.
#include <benchmark/benchmark.h>
#include <lld/Common/Driver.h>
#include <llvm/MC/MCAsmBackend.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCObjectWriter.h>
#include <llvm/MC/MCStreamer.h>

#include <fstream>

#include "support/llvm_target.hpp"
#include "workload.hpp"

LLD_HAS_DRIVER(elf)

namespace wavesmith::bench {
namespace {

using testing::LlvmSession;
using testing::LlvmTarget;

bool make_object(const LlvmTarget& target, llvm::SmallString<0>& object) {
  LlvmSession session(target, kernel_text());
  llvm::raw_svector_ostream out(object);
  std::unique_ptr<llvm::MCAsmBackend> backend(
      target.target->createMCAsmBackend(*target.subtarget, *target.registers, target.options));
  std::unique_ptr<llvm::MCObjectWriter> writer = backend->createObjectWriter(out);
  std::unique_ptr<llvm::MCCodeEmitter> emitter(
      target.target->createMCCodeEmitter(*target.instructions, session.context));
  const std::unique_ptr<llvm::MCStreamer> streamer(target.target->createMCObjectStreamer(
      target.triple, session.context, std::move(backend), std::move(writer), std::move(emitter), *target.subtarget));
  return session.assemble(*streamer);
}

void llvm_object(benchmark::State& state) {
  const LlvmTarget target(processor, "");
  for ([[maybe_unused]] auto _ : state) {
    llvm::SmallString<0> object;
    if (!make_object(target, object)) return state.SkipWithError("the kernel does not assemble");
  }
}

void llvm_code_object(benchmark::State& state) {
  const LlvmTarget target(processor, "");
  std::string folder = "/dev/shm/wavesmith-bench-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return state.SkipWithError("cannot make a folder in /dev/shm");
  const std::string input = folder + "/k.o", output = folder + "/k.hsaco";
  for ([[maybe_unused]] auto _ : state) {
    llvm::SmallString<0> object;
    const bool assembled = make_object(target, object);
    std::ofstream(input, std::ios::binary).write(object.data(), std::streamsize(object.size()));
    const lld::Result linked = lld::lldMain({"ld.lld", "-shared", "--threads=1", input.c_str(), "-o", output.c_str()},
                                            llvm::outs(), llvm::errs(), {{lld::Gnu, &lld::elf::link}});
    if (!assembled || linked.retCode != 0) {
      state.SkipWithError("the kernel does not assemble and link");
      break;
    }
  }
  for (const std::string& path : {input, output, folder}) std::remove(path.c_str());
}

void llvm_decode(benchmark::State& state) {
  const LlvmTarget target(processor, "");
  const std::string no_text;
  LlvmSession session(target, no_text);
  const std::unique_ptr<llvm::MCDisassembler> decoder(
      target.target->createMCDisassembler(*target.subtarget, session.context));
  std::int64_t count = 0;
  for ([[maybe_unused]] auto _ : state) {
    for (llvm::ArrayRef<std::uint8_t> rest = machine_code(); !rest.empty(); ++count) {
      llvm::MCInst instruction;
      std::uint64_t size = 0;
      if (decoder->getInstruction(instruction, size, rest, 0, llvm::nulls()) == llvm::MCDisassembler::Fail)
        return state.SkipWithError("the code does not decode");
      rest = rest.drop_front(size);
    }
  }
  state.SetItemsProcessed(count);
}

BENCHMARK(llvm_code_object)->Unit(benchmark::kMicrosecond);
BENCHMARK(llvm_object)->Unit(benchmark::kMicrosecond);
BENCHMARK(llvm_decode)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace wavesmith::bench
