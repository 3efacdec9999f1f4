// The control-flow graph of one function. Only what can be reached is decoded, so data among the code does no harm.
//
//   0x00  s_cbranch_scc1 0x0c      block 0, which leads to 1 and 2
//   0x04  s_endpgm                 block 1
//   0x08  .long 0xffffffff         in no block
//   0x0c  s_setpc_b64 s[4:5]       block 2, and a dead end, unless pc_values.hpp knows the address
//
// The builder decodes from the entry until the path ends, and then from each branch target that it has met, the lowest
// first. Then it cuts the steps into blocks, and moves VGPRs to their banks. Whatever it can't follow is a DeadEnd.
//
// The checker must see all code that may run, and so asks for more. Decoding then goes on after bytes that are no
// instruction, and if some jump or call has an unknown target, in the rest of the function too. Such code gets blocks
// that nothing leads to.
#pragma once

#include <queue>

#include "program/program.hpp"
#include "program/uses.hpp"

namespace wavesmith::core {

/// Where execution goes after an instruction.
enum class Exit : std::uint8_t {
  next,
  branch,        // to `target`, or on
  jump,          // to `target`
  call,          // of a function that keeps the calling convention, and on
  local_call,    // of a label at `target`
  local_return,  // to after each local call that saved its address in the same registers
  leave,         // back to the caller
  tail_call,
  end,
  lost,  // to an address that is not known
};

inline constexpr std::uint32_t unknown_target = ~0U;

/// One instruction.
struct Step {
  std::uint32_t offset;
  std::uint32_t word;  // the first
  std::uint32_t first_use;
  std::uint32_t target;  // of a call too, unless it is `unknown_target`
  std::uint32_t qualities;
  std::uint16_t form;
  std::uint8_t size;
  std::uint8_t use_count;
  Exit exit;
  std::uint8_t banks = 0;  // of VGPRs; where paths disagree, as the first has them

  [[nodiscard]] bool is(Trait trait) const { return has_trait(form, trait); }
  [[nodiscard]] bool is(Quality quality) const { return (qualities & mask_of(quality)) != 0; }
  [[nodiscard]] bool meets(const Condition& condition) const { return condition.holds(form, qualities); }
  [[nodiscard]] std::string_view mnemonic() const { return view(form_table[form].spelling); }
};

struct Block {
  std::uint32_t first = 0, end = 0;  // in Cfg::steps
  std::vector<std::uint32_t> successors, predecessors;
};

/// A way on that cannot be followed.
struct DeadEnd {
  enum class Why : std::uint8_t {
    runs_off,
    leaves_section,
    no_instruction,
    other_wave_size,
    unknown_address,
    perhaps_data,  // only an unknown jump could reach these bytes, and they do not decode as code
    too_long
  };
  Why why;
  std::uint32_t from;  // the offset of the instruction before, or of the entry
  std::uint32_t to;
};

struct Cfg {
  const Function* function = nullptr;
  const CodeSection* section = nullptr;
  std::vector<Step> steps;  // in the order of their offsets
  std::vector<Use> uses;
  std::vector<Block> blocks;      // likewise; there are none if nothing can be decoded
  std::uint32_t entry_block = 0;  // past the last block if the entry is no instruction
  std::vector<DeadEnd> dead_ends;
  bool returns = false;         // so it has a caller
  std::uint32_t undecoded = 0;  // instructions that may run, but have no step

  [[nodiscard]] const Target& target() const { return function->target; }
  [[nodiscard]] std::span<const Use> uses_of(const Step& step) const {
    return {uses.data() + step.first_use, step.use_count};
  }
  /// The registers in which a call saves its return address, or through which a jump goes.
  [[nodiscard]] unsigned address_register(const Step& step) const {
    return step.use_count == 0 ? ~0U : uses[step.first_use].code;
  }
  [[nodiscard]] bool has_entry() const { return entry_block < blocks.size(); }
  /// Whether only an unknown jump or an unknown instruction leads there.
  [[nodiscard]] bool is_stray(std::uint32_t block) const {
    return block != entry_block && blocks[block].predecessors.empty();
  }
  /// The step at an offset, or null.
  [[nodiscard]] const Step* step_at(std::uint32_t offset) const;
  [[nodiscard]] Instruction instruction(const Step& step) const;
  [[nodiscard]] std::string text(const Step& step) const;
};

enum class Coverage : std::uint8_t { reached, all_that_may_run };

/// Builds one graph after another, in the same memory. Each thread needs its own.
class CfgBuilder {
 public:
  /// `builders` says how many share the program's functions.
  explicit CfgBuilder(const Program& program, Coverage coverage = Coverage::reached, unsigned builders = 1);

  /// The result lasts until the next call.
  const Cfg& build(const Function& function);

 private:
  struct Start {
    std::uint32_t offset, from;
  };
  struct PlacedUpdate {
    std::uint32_t offset;
    BankUpdate update;
  };

  void add_start(Start start);
  void trace_starts();
  void trace(Start start);
  void stop_at_unknown(std::uint32_t offset, std::uint32_t from, bool may_be_data);
  [[nodiscard]] bool has_unknown_target() const;
  void trace_gaps();
  bool can_enter(std::uint32_t offset, std::uint32_t from);
  void choose_exit(Step& step, std::optional<std::uint32_t> target, bool computed);
  void settle_returns();
  void make_blocks();
  void settle_banks();

  const Program& program_;
  Coverage coverage_;
  Cfg cfg_;
  std::vector<std::uint32_t> marked_;  // words in `seen_` that start no step
  std::vector<Start> starts_;
  std::vector<PlacedUpdate> bank_updates_;
  std::vector<bool> seen_;  // for each word of the section
  std::uint64_t budget_;    // functions may share code, but not without end
};

/// The blocks that an analysis has yet to visit. The earliest comes first, or the latest if it runs backwards.
class Worklist {
 public:
  Worklist(std::size_t blocks, bool backwards) : listed_(blocks), flip_(backwards ? 0 : ~0U) {}

  void add(std::uint32_t block) {
    if (!listed_[block]) heap_.push(block ^ flip_);
    listed_[block] = true;
  }

  std::optional<std::uint32_t> take() {
    if (heap_.empty()) return std::nullopt;
    const std::uint32_t block = heap_.top() ^ flip_;
    heap_.pop();
    listed_[block] = false;
    return block;
  }

 private:
  std::priority_queue<std::uint32_t> heap_;
  std::vector<bool> listed_;
  std::uint32_t flip_;
};

}  // namespace wavesmith::core
