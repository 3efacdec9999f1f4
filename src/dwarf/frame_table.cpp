#include "dwarf/frame_table.hpp"

#include <map>
#include <string_view>

#include "dwarf/leb128.hpp"

namespace wavesmith::core {
namespace {

constexpr std::int64_t usual_data_factor = 4;
constexpr std::size_t most_common_rules = 64;

struct CommonEntry {
  std::uint64_t code_factor = 0;
  FrameEntry start;
};

// Each `n` is a LEB128 number, and `b` a block with its length.
std::string_view operands_of(unsigned opcode) {
  constexpr std::string_view standard[] = {"",   "",  "",  "",  "",   "nn", "n",  "n", "n",  "nn", "",  "",
                                           "nn", "n", "n", "b", "nb", "nn", "nn", "n", "nn", "nn", "nb"};
  if (opcode >= DW_CFA_restore || opcode == DW_CFA_GNU_window_save) return "";
  if (opcode >= DW_CFA_offset) return "n";
  if (opcode == DW_CFA_LLVM_def_aspace_cfa || opcode == DW_CFA_LLVM_def_aspace_cfa_sf) return "nnn";
  if (opcode >= std::size(standard) || opcode == DW_CFA_set_loc) throw_error("it has the instruction {:#x}", opcode);
  return standard[opcode];
}

void read_rules(ByteCursor& in, std::uint64_t code_factor, FrameEntry& frame) {
  for (std::uint64_t address = frame.begin; in.at < in.data.size();) {
    const std::size_t start = in.at;
    const auto opcode = unsigned(in.fixed(1));
    const bool is_short = opcode >= DW_CFA_advance_loc && opcode < DW_CFA_offset;
    if (is_short || (opcode >= DW_CFA_advance_loc1 && opcode <= DW_CFA_advance_loc4)) {
      address +=
          code_factor * (is_short ? opcode - DW_CFA_advance_loc : in.fixed(1U << (opcode - DW_CFA_advance_loc1)));
      frame.advances = true;
      continue;
    }
    for (const char operand : operands_of(opcode)) {
      const std::uint64_t number = read_leb128(in);
      if (operand == 'b') in.take(number);
    }
    if (opcode != DW_CFA_nop) frame.rules.push_back({address, in.data.subspan(start, in.at - start)});
  }
}

CommonEntry read_common_entry(ByteCursor& in, bool is_eh) {
  const std::uint64_t version = in.fixed(1);
  if (in.string() != (is_eh ? "zR" : "")) throw_error("a common entry has an unusual augmentation");
  if (version >= 4 && in.fixed(2) != 8) throw_error("its addresses do not have 64 bits");
  CommonEntry common{read_leb128(in)};
  if (std::int64_t(read_leb128(in, true)) != usual_data_factor) throw_error("its offsets do not count dwords");
  common.start.return_column = version == 1 ? in.fixed(1) : read_leb128(in);
  if (is_eh && (read_leb128(in) != 1 || in.fixed(1) != (DW_EH_PE_pcrel | DW_EH_PE_sdata4)))
    throw_error("its addresses have an unusual encoding");
  read_rules(in, common.code_factor, common.start);
  if (common.start.rules.size() > most_common_rules || common.start.return_column > 255)
    throw_error("a common entry has unusual rules");
  return common;
}

}  // namespace

std::vector<FrameEntry> read_frame_table(const DwarfSection& section, std::optional<std::uint64_t> eh_address) {
  std::vector<FrameEntry> frames;
  std::map<std::uint64_t, CommonEntry> commons;
  for (ByteCursor all{section.bytes}; all.at < all.data.size();) {
    const std::uint64_t start = all.at;
    UnitCursor in(all);
    if (in.at_end()) continue;  // the terminator
    const std::uint64_t id_field = in.at, id = section.read(in, in.offset_size);
    if (eh_address ? id == 0 : sign_extend(id, 8 * in.offset_size) == -1) {
      commons[start] = read_common_entry(in, eh_address.has_value());
      continue;
    }
    const auto common = commons.find(eh_address ? id_field - id : id);
    if (common == commons.end()) throw_error("the entry at offset {:#x} has no common entry", start);
    FrameEntry& frame = frames.emplace_back(common->second.start);
    if (eh_address) {
      const std::uint64_t field = in.at;
      frame.begin = *eh_address + field + section.relocated(field).value_or(sign_extend(in.fixed(4), 32));
    } else {
      frame.begin = section.read(in, 8);
    }
    frame.size_field = in.at;
    frame.end = frame.begin + in.fixed(eh_address ? 4 : 8);
    if (eh_address) in.take(read_leb128(in));
    for (FrameRule& rule : frame.rules) rule.address = frame.begin;
    read_rules(in, common->second.code_factor, frame);
  }
  return frames;
}

}  // namespace wavesmith::core
