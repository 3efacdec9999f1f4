// A kernel block stands for the plain source of a kernel, which it writes in three steps.
//
//   .kernel fill, workgroup=64       .globl, .type, .p2align and the label
//     .arg out, ptr                  .set fill.out, 0                           the *head*
//     .input s8, workgroup_id_x      s_mov_b32 s8, s2                           the *prologue*, once the head has ended
//     ...
//   .end_kernel                      .size
//
// At the end of the source, when the functions that a kernel may call are known too, come the padding after the code,
// the descriptors, and one note of metadata. Lines that a block writes are read like any others, so listings, debug
// information and checks see them, and they have the place of its `.kernel`.
//
// block.cpp has the directives, arguments.cpp the layout of the arguments, inputs.cpp the registers that a wave starts
// with, and declarations.cpp what comes at the end.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assembler/directives/abi.hpp"

namespace wavesmith::core {

struct BlockArgument {
  std::string_view name;
  std::uint64_t offset = 0, size = 0;
  std::string keys;  // the metadata that says what it is, in YAML
};

struct ArgumentSegment {
  std::vector<BlockArgument> arguments;
  std::uint64_t size = 0, alignment = 4;
  std::optional<std::uint64_t> hidden_start;
  bool is_v4 = false;  // the hidden ones are laid out for that version of code object
};

/// A value that the author wants in a register.
struct BlockInput {
  unsigned kind = 0;  // an index into the table of inputs.cpp
  unsigned code = 0;
  Position position;
};

/// How far a section had come.
struct CodeMark {
  std::uint64_t offset = 0;
  std::size_t stretches = 0, fixups = 0;
};

struct KernelBlock {
  KernelDraft descriptor;
  std::array<std::int64_t, 3> workgroup{};  // zeros if a launch may choose
  std::int64_t largest_workgroup = 0;
  ArgumentSegment segment;
  std::vector<BlockInput> inputs;
  RegisterEnds initial;  // what the hardware fills
  SectionId section = 0;
  CodeMark begin, end;
  bool outer_wave32 = false;
};

/// A name that needs no quotes, in a source or in YAML.
std::string_view read_plain_name(Assembler& as, std::string_view what);

/// A number that must be known now.
std::int64_t read_number_within(Assembler& as, std::string_view what, std::int64_t least, std::int64_t most);

/// These read the operands of `.arg` and of `.input`.
void read_kernel_argument(Assembler& as, KernelBlock& block);
void read_kernel_input(Assembler& as, KernelBlock& block);

/// Adds the settings that the inputs need, and returns the code that puts each in its place.
std::string plan_inputs(Assembler& as, KernelBlock& block);

void declare_kernels(Assembler& as, std::span<KernelBlock> blocks);

}  // namespace wavesmith::core
