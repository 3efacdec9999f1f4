// One machine instruction: its parts, its meaning, and ways to make or change it.
//
//   for (wavesmith::Instruction& each : wavesmith::decode_all(code, wavesmith::Target("gfx942"))) {
//     if (each.mnemonic() == "v_mul_f32") each.set_operand(1, 2.0);
//     std::cout << each.text() << '\n';
//   }
//
// An instruction is a small value that holds its own encoding, so `bytes()` is always up to date. Views of names
// last for ever.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavesmith/target.hpp"

#pragma GCC visibility push(default)
namespace wavesmith {

/// Registers of different files never overlap. `vcc_hi` is register 1 of the file `vcc`, and so on. `status` has the
/// sources that cannot be written, such as `src_shared_base`, by their hardware codes.
enum class RegisterFile : std::uint8_t {
  sgpr,
  vgpr,
  agpr,
  ttmp,
  vcc,
  exec,
  m0,
  scc,
  mode,
  null,
  flat_scratch,
  xnack_mask,
  tba,
  tma,
  status,
};

enum class RegisterPart : std::uint8_t { whole, low, high };

/// A run of 32-bit registers, or half of one. It means the same on every processor.
struct Register {
  RegisterFile file = RegisterFile::sgpr;
  unsigned first = 0;
  unsigned count = 1;
  RegisterPart part = RegisterPart::whole;

  /// The inverse of `name`. Throws an Error for any other text.
  static Register named(std::string_view name);
  /// As in assembly: `v[4:5]`, `v1.h`, `exec_lo`, `scc`.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool overlaps(const Register& other) const;

  bool operator==(const Register&) const = default;
};

constexpr Register sgpr(unsigned first, unsigned count = 1) { return {RegisterFile::sgpr, first, count}; }
constexpr Register vgpr(unsigned first, unsigned count = 1) { return {RegisterFile::vgpr, first, count}; }
constexpr Register agpr(unsigned first, unsigned count = 1) { return {RegisterFile::agpr, first, count}; }

enum class OperandKind : std::uint8_t {
  off,
  reg,
  integer,    ///< A constant, by its bits.
  real,       ///< A constant, by its value.
  immediate,  ///< A field with a meaning of its own, in `integer`: an offset, wait counts, a message.
};

/// A register or a number converts to an operand, and the default is `off`.
struct Operand {
  OperandKind kind = OperandKind::off;
  Register reg;
  std::int64_t integer = 0;  ///< A decoded `real` has its bits here.
  double real = 0;
  unsigned literal_size = 0;  ///< 4 or 8 if the constant follows the instruction. With 0, encoding takes the shortest.
  bool neg = false, abs = false, sext = false;
  /// The number names an inline constant, as in `inline(0.5)`, and the operand may read another value from that.
  bool as_inline = false;

  // What its place in an instruction says. Encoding ignores these.
  std::string_view name;  ///< `dst`, `src0`, `address`
  std::string_view type;  ///< `f32`, `i64`, `f16x2`; for an immediate `number`, `branch`, `waitcnt` and so on.
  bool read = false, written = false;
  bool second = false;  ///< It belongs to the second half of a dual-issue instruction.

  constexpr Operand() = default;
  constexpr Operand(Register value) : kind(OperandKind::reg), reg(value) {}
  constexpr Operand(double value) : kind(OperandKind::real), real(value) {}
  template <std::integral Integer>
  constexpr Operand(Integer value) : kind(OperandKind::integer), integer(std::int64_t(value)) {}
};

/// The value is the field's: 1 for a flag such as `glc`, 16 for `offset:16`, 0b101 for `op_sel:[1,0,1]`.
struct Modifier {
  std::string_view name;
  std::int64_t value = 1;

  bool operator==(const Modifier&) const = default;
};

/// A part of an immediate, such as `vmcnt` in a wait, `id` in `hwreg(...)` or `message` in `sendmsg(...)`.
struct OperandField {
  std::string_view name;
  std::int64_t value = 0;
  std::string_view symbol;  ///< The value's name, if it has one: `HW_REG_MODE`.

  bool operator==(const OperandField&) const = default;
};

struct RegisterAccess {
  Register reg;
  bool read = false;
  bool written = false;
  bool partial = false;   ///< The write keeps some bits of the register, or some active lanes.
  bool implicit = false;  ///< No operand names it.
};

/// docs/info.md says what each means. New ones are added at the end.
enum class Trait : std::uint8_t {
  salu,
  smem,
  valu,
  lds,
  buffer,
  image,
  flat,
  global,
  scratch,
  exports,
  branch,
  call,
  indirect,
  no_fall_through,
  ends_program,
  compare,
  commutable,
  load,
  store,
  atomic,
  transcendental,
  dot,
  matrix,
  dpp,
  sdwa,
  dual,
  relative_source,
  relative_result,
};

std::string_view trait_name(Trait trait);

/// Bits are counted from the lowest of the first byte.
struct BitField {
  std::string name;  ///< An operand's or a modifier's, or `op`, `src0.neg`, `encoding`, `literal`, `unused`...
  unsigned position = 0;
  unsigned length = 0;
  std::uint32_t value = 0;
};

/// What makes or changes an instruction accepts what the assembler accepts. Otherwise it throws an Error that names
/// the cause, and changes nothing.
class Instruction {
 public:
  /// One line of assembly. A value that would lose bits is an error.
  static Instruction parse(const Target& target, std::string_view line);

  /// In the shortest encoding that fits, unless the mnemonic has a suffix such as `_e64`. The entries of an address
  /// list are separate operands. For dual issue, give `v_dual_mov_b32 :: v_dual_add_f32` and the operands of both.
  static Instruction build(const Target& target, std::string_view mnemonic, const std::vector<Operand>& operands = {},
                           const std::vector<Modifier>& modifiers = {});

  /// False for bytes that are no instruction. Those print as `.long` or `.byte`, and have no operands or facts.
  [[nodiscard]] bool valid() const;
  [[nodiscard]] Target target() const;
  [[nodiscard]] std::uint64_t address() const;
  [[nodiscard]] std::size_t size() const;
  /// They lie inside this object.
  [[nodiscard]] std::span<const std::uint8_t> bytes() const;
  /// It assembles to exactly these bytes, under the `llvm_version` that fills unused sources as they do. If no spelling
  /// does, it is `.long` with the best reading in a comment.
  [[nodiscard]] std::string text() const;

  /// Without a suffix: `v_add_f32`.
  [[nodiscard]] std::string_view mnemonic() const;
  /// Empty unless the instruction is dual-issue.
  [[nodiscard]] std::string_view second_mnemonic() const;
  /// `vop2`, `vop3`, `vop1+sdwa`
  [[nodiscard]] std::string_view encoding() const;
  /// In order, covering every bit. None crosses a 32-bit word.
  [[nodiscard]] std::vector<BitField> fields() const;

  /// In the order of the text.
  [[nodiscard]] std::vector<Operand> operands() const;
  [[nodiscard]] std::size_t operand_count() const;
  [[nodiscard]] Operand operand(std::size_t index) const;
  [[nodiscard]] std::string operand_text(std::size_t index) const;
  /// Empty for an operand that has no parts. A counter that a wait leaves alone is not among them.
  [[nodiscard]] std::vector<OperandField> operand_fields(std::size_t index) const;

  /// Those that the text shows.
  [[nodiscard]] std::vector<Modifier> modifiers() const;
  /// Even if it has its default value. Nothing if this encoding has no such modifier.
  [[nodiscard]] std::optional<std::int64_t> modifier(std::string_view name) const;

  /// For a direct branch or call.
  [[nodiscard]] std::optional<std::uint64_t> branch_target() const;

  /// These keep the encoding if they can, and otherwise take another. That, or a literal, may change the size.
  void set_operand(std::size_t index, const Operand& operand);
  void set_modifier(std::string_view name, std::int64_t value);
  void set_branch_target(std::uint64_t address);
  /// Changes no byte, so a branch target moves along.
  void set_address(std::uint64_t address);

  /// Operands first, then the implicit registers. `null` is never among them.
  [[nodiscard]] std::vector<RegisterAccess> accesses() const;
  /// Each register once. One that is partly written counts as read too, unless it is named by its half.
  [[nodiscard]] std::vector<Register> reads() const;
  [[nodiscard]] std::vector<Register> writes() const;
  [[nodiscard]] bool has(Trait trait) const;
  [[nodiscard]] std::vector<Trait> traits() const;
  /// The counters that it increments until it is done: `vmcnt`, `lgkmcnt`, `loadcnt` and so on.
  [[nodiscard]] std::vector<std::string_view> counters() const;

  /// The same bytes at the same address, for the same target.
  bool operator==(const Instruction& other) const;

 private:
  friend struct InstructionAccess;
  Instruction() = default;

  alignas(8) std::array<std::uint8_t, 96> state_;
};

/// The instruction at the start of `code`, which lies at `address`. Any bytes decode: a word that starts no
/// instruction gives one that is not `valid()`. Allocates nothing.
Instruction decode(std::span<const std::uint8_t> code, const Target& target, std::uint64_t address = 0);
std::vector<Instruction> decode_all(std::span<const std::uint8_t> code, const Target& target,
                                    std::uint64_t address = 0);

}  // namespace wavesmith
#pragma GCC visibility pop
