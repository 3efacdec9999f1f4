// The numbers of DWARF 2 to 5 that are written or read here, under the standard's names.
#pragma once

#include <cstdint>

namespace wavesmith::core {

/// In place of a unit's 32-bit length: a 64-bit one follows, and the unit's offsets have 64 bits too.
inline constexpr std::uint32_t dwarf64_mark = 0xffffffff;

enum DwarfTag : std::uint8_t {
  DW_TAG_label = 0x0a,
  DW_TAG_compile_unit = 0x11,
};

enum DwarfAttribute : std::uint16_t {
  DW_AT_location = 0x02,
  DW_AT_name = 0x03,
  DW_AT_stmt_list = 0x10,
  DW_AT_low_pc = 0x11,
  DW_AT_high_pc = 0x12,
  DW_AT_language = 0x13,
  DW_AT_string_length = 0x19,
  DW_AT_comp_dir = 0x1b,
  DW_AT_producer = 0x25,
  DW_AT_return_addr = 0x2a,
  DW_AT_start_scope = 0x2c,
  DW_AT_data_member_location = 0x38,
  DW_AT_decl_file = 0x3a,
  DW_AT_decl_line = 0x3b,
  DW_AT_frame_base = 0x40,
  DW_AT_static_link = 0x48,
  DW_AT_use_location = 0x4a,
  DW_AT_entry_pc = 0x52,
  DW_AT_ranges = 0x55,
  DW_AT_call_file = 0x58,
  DW_AT_addr_base = 0x73,
  DW_AT_rnglists_base = 0x74,
  DW_AT_loclists_base = 0x8c,
  DW_AT_LLVM_lane_pc = 0x3e0b,
};

enum DwarfForm : std::uint8_t {
  DW_FORM_addr = 0x01,
  DW_FORM_block2 = 0x03,
  DW_FORM_block4 = 0x04,
  DW_FORM_data2 = 0x05,
  DW_FORM_data4 = 0x06,
  DW_FORM_data8 = 0x07,
  DW_FORM_string = 0x08,
  DW_FORM_block = 0x09,
  DW_FORM_block1 = 0x0a,
  DW_FORM_data1 = 0x0b,
  DW_FORM_flag = 0x0c,
  DW_FORM_strp = 0x0e,
  DW_FORM_udata = 0x0f,
  DW_FORM_ref_addr = 0x10,
  DW_FORM_indirect = 0x16,
  DW_FORM_sec_offset = 0x17,
  DW_FORM_exprloc = 0x18,
  DW_FORM_flag_present = 0x19,
  DW_FORM_addrx = 0x1b,
  DW_FORM_data16 = 0x1e,
  DW_FORM_line_strp = 0x1f,
  DW_FORM_implicit_const = 0x21,
  DW_FORM_loclistx = 0x22,
  DW_FORM_rnglistx = 0x23,
  DW_FORM_addrx1 = 0x29,
  DW_FORM_addrx4 = 0x2c,
};

inline constexpr std::uint8_t DW_UT_compile = 1, DW_UT_type = 2, DW_UT_partial = 3;
inline constexpr std::uint16_t DW_LANG_Mips_Assembler = 0x8001;  // used for any assembly

enum DwarfListEntry : std::uint8_t {
  DW_RLE_end_of_list = 0,
  DW_RLE_base_addressx = 1,
  DW_RLE_startx_endx = 2,
  DW_RLE_startx_length = 3,
  DW_RLE_offset_pair = 4,
  DW_RLE_base_address = 5,
  DW_RLE_start_end = 6,
  DW_RLE_start_length = 7,
};

inline constexpr std::uint8_t DW_LLE_default_location = 5;

enum DwarfLineOpcode : std::uint8_t {
  DW_LNS_extended_op = 0,
  DW_LNS_copy = 1,
  DW_LNS_advance_pc = 2,
  DW_LNS_advance_line = 3,
  DW_LNS_set_file = 4,
  DW_LNS_set_column = 5,
  DW_LNS_negate_stmt = 6,
  DW_LNS_set_basic_block = 7,
  DW_LNS_const_add_pc = 8,
  DW_LNS_fixed_advance_pc = 9,
  DW_LNS_set_prologue_end = 10,
  DW_LNS_set_epilogue_begin = 11,
  DW_LNS_set_isa = 12,
};

enum DwarfExtendedLineOpcode : std::uint8_t {
  DW_LNE_end_sequence = 1,
  DW_LNE_set_address = 2,
  DW_LNE_set_discriminator = 4,
};

/// The columns of a line table's lists of files and directories, from DWARF 5 on.
enum DwarfLineContent : std::uint16_t {
  DW_LNCT_path = 1,
  DW_LNCT_directory_index = 2,
  DW_LNCT_MD5 = 5,
  DW_LNCT_LLVM_source = 0x2001,
};

enum DwarfFrameOpcode : std::uint8_t {
  DW_CFA_nop = 0x00,
  DW_CFA_set_loc = 0x01,
  DW_CFA_advance_loc1 = 0x02,
  DW_CFA_advance_loc2 = 0x03,
  DW_CFA_advance_loc4 = 0x04,
  DW_CFA_offset_extended = 0x05,
  DW_CFA_restore_extended = 0x06,
  DW_CFA_undefined = 0x07,
  DW_CFA_same_value = 0x08,
  DW_CFA_register = 0x09,
  DW_CFA_remember_state = 0x0a,
  DW_CFA_restore_state = 0x0b,
  DW_CFA_def_cfa = 0x0c,
  DW_CFA_def_cfa_register = 0x0d,
  DW_CFA_def_cfa_offset = 0x0e,
  DW_CFA_expression = 0x10,
  DW_CFA_offset_extended_sf = 0x11,
  DW_CFA_val_offset = 0x14,
  DW_CFA_val_offset_sf = 0x15,
  DW_CFA_GNU_window_save = 0x2d,
  DW_CFA_LLVM_def_aspace_cfa = 0x30,
  DW_CFA_LLVM_def_aspace_cfa_sf = 0x31,
  // These three hold an operand in their low six bits.
  DW_CFA_advance_loc = 0x40,
  DW_CFA_offset = 0x80,
  DW_CFA_restore = 0xc0,
};

/// How .eh_frame writes a pointer. Its size is in the low four bits.
inline constexpr std::uint8_t DW_EH_PE_sdata4 = 0x0b, DW_EH_PE_pcrel = 0x10, DW_EH_PE_omit = 0xff;

enum DwarfOperation : std::uint8_t {
  DW_OP_addr = 0x03,
  DW_OP_swap = 0x16,
  DW_OP_reg0 = 0x50,
  DW_OP_regx = 0x90,
  DW_OP_piece = 0x93,
  DW_OP_deref_size = 0x94,
  DW_OP_bit_piece = 0x9d,
  DW_OP_LLVM_user = 0xe9,  // one of the following comes next
};

enum DwarfUserOperation : std::uint8_t {
  DW_OP_LLVM_offset_uconst = 0x05,
  DW_OP_LLVM_call_frame_entry_reg = 0x07,
  DW_OP_LLVM_select_bit_piece = 0x0c,
};

}  // namespace wavesmith::core
