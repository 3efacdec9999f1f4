/* The C99 interface. The C++ headers beside this one say more about each function's namesake.
 *
 * - A function that can fail returns false or NULL. If its last argument is not NULL, that then gets an error, which
 *   the caller frees. Other pointers must not be NULL unless a comment allows it; the `_free` functions take NULL.
 * - A function with a `capacity` fills at most that many items, and returns how many there are in all. Text is cut off
 *   and terminated as by snprintf. With a capacity of 0, the pointer may be NULL.
 * - Structures that the library allocates are read-only, and may grow at their end. No other structure ever changes,
 *   but for the options, which carry their size.
 * - Everything is safe to call from many threads, as long as none changes or frees what another uses.
 */
#ifndef WAVESMITH_WAVESMITH_H
#define WAVESMITH_WAVESMITH_H

/* NOLINTBEGIN(modernize-*) */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

const char* wavesmith_version(void);

typedef struct wavesmith_error wavesmith_error;
const char* wavesmith_error_message(const wavesmith_error* error);
void wavesmith_error_free(wavesmith_error* error);

/* For the strings that are returned as `char*`. */
void wavesmith_string_free(char* text);
/* For the structures whose names end in `_list`. */
void wavesmith_list_free(const void* list);

typedef struct wavesmith_string_list {
  size_t count;
  const char* const* items;
} wavesmith_string_list;

/* Room for any mnemonic, and any name of a feature, operand, modifier, trait or counter. */
typedef char wavesmith_name[64];

/* A symbol, a limit or a modifier, as the caller gives it. */
typedef struct wavesmith_named_value {
  const char* name;
  int64_t value;
} wavesmith_named_value;

/* A modifier or a descriptor's field, as the library gives it. */
typedef struct wavesmith_field {
  wavesmith_name name;
  int64_t value;
} wavesmith_field;

/* ---- Targets ---- */

/* A value: copy it freely. Its members are for reading. */
typedef struct wavesmith_target {
  wavesmith_name id; /* gfx90a:xnack- */
  char processor[24];
  char generation[16];
  uint32_t wave_size;
  uint32_t code_object_version;
  uint32_t sgpr_count, vgpr_count, agpr_count;
  uint64_t opaque[4];
} wavesmith_target;

bool wavesmith_target_parse(wavesmith_target* target, const char* id, wavesmith_error** error);
/* NULL and 0 change nothing. `attributes` are as for LLVM's -mattr. */
bool wavesmith_target_override(wavesmith_target* target, const char* triple, const char* attributes, uint32_t wave_size,
                               uint32_t code_object_version, wavesmith_error** error);
/* 22 or 24: whose bytes and defaults to follow. */
uint32_t wavesmith_target_llvm_version(const wavesmith_target* target);
bool wavesmith_target_set_llvm_version(wavesmith_target* target, uint32_t llvm_version, wavesmith_error** error);
size_t wavesmith_processors(wavesmith_target* targets, size_t capacity);

size_t wavesmith_target_triple(const wavesmith_target* target, char* text, size_t capacity);
size_t wavesmith_target_other_names(const wavesmith_target* target, wavesmith_name* names, size_t capacity);
size_t wavesmith_target_features(const wavesmith_target* target, wavesmith_name* names, size_t capacity);
size_t wavesmith_target_mnemonics(const wavesmith_target* target, wavesmith_name* names, size_t capacity);
/* These three are false for what no processor knows. */
bool wavesmith_target_has(const wavesmith_target* target, const char* feature);
bool wavesmith_target_has_mnemonic(const wavesmith_target* target, const char* mnemonic);
bool wavesmith_target_accepts(const wavesmith_target* target, const char* line);

typedef struct wavesmith_form_operand {
  const char *name, *type, *accepts;
  uint32_t registers;
  bool read, written, neg, abs, sext;
} wavesmith_form_operand;

typedef struct wavesmith_form {
  const char *name, *encoding, *operation;
  uint32_t size, opcode;
  size_t operand_count;
  const wavesmith_form_operand* const* operands;
  wavesmith_string_list modifiers, traits;
} wavesmith_form;

typedef struct wavesmith_form_list {
  size_t count;
  const wavesmith_form* const* items;
} wavesmith_form_list;

const wavesmith_form_list* wavesmith_forms(const wavesmith_target* target, const char* mnemonic,
                                           wavesmith_error** error);
size_t wavesmith_other_names(const wavesmith_target* target, const char* mnemonic, wavesmith_name* names,
                             size_t capacity);

/* ---- Assembling ---- */

enum { WAVESMITH_OUTPUT_CODE_OBJECT, WAVESMITH_OUTPUT_OBJECT, WAVESMITH_OUTPUT_RAW, WAVESMITH_OUTPUT_TEXT };
enum { WAVESMITH_SEVERITY_ERROR, WAVESMITH_SEVERITY_WARNING, WAVESMITH_SEVERITY_NOTE };

/* Zero is the default of every member but `size`. */
typedef struct wavesmith_assemble_options {
  size_t size;                    /* sizeof(wavesmith_assemble_options) */
  const wavesmith_target* target; /* By default, what the source says. */
  const char* name;               /* Of the source, for messages. */
  uint32_t output;
  bool no_file_access; /* Not even to the include directories. */
  bool debug_info;
  bool warnings_as_errors;
  const wavesmith_named_value* symbols;
  size_t symbol_count;
  const char* const* include_directories; /* The source reaches no file outside them. */
  size_t include_directory_count;
  /* Asked first for each included file. Returns its contents, which are copied at once, or NULL. */
  const char* (*read_include)(void* context, const char* name, size_t* size);
  void* context;
  const wavesmith_named_value* limits; /* Named as the members of wavesmith::Limits are. */
  size_t limit_count;
  bool insert_waits; /* Put the waits and wait states that the source lacks into its code. */
} wavesmith_assemble_options;

typedef struct wavesmith_diagnostic {
  uint32_t severity;
  uint32_t line, column, length; /* From 1; 0 if there is none. */
  const char* file;
  const char* message;
  const char* rendered; /* With the marked line and the notes. */
  size_t note_count;
  const struct wavesmith_diagnostic* const* notes;
} wavesmith_diagnostic;

typedef struct wavesmith_assembly {
  bool ok;
  const uint8_t* bytes;
  size_t size;
  size_t diagnostic_count;
  const wavesmith_diagnostic* const* diagnostics;
} wavesmith_assembly;

/* Faults in the source come back as diagnostics; only bad options fail. `options` may be NULL. */
wavesmith_assembly* wavesmith_assemble(const char* source, size_t size, const wavesmith_assemble_options* options,
                                       wavesmith_error** error);

/* A relocatable object, or a source. */
typedef struct wavesmith_input {
  const char* name;
  const void* bytes;
  size_t size;
} wavesmith_input;

typedef struct wavesmith_link_options {
  size_t size;                             /* sizeof(wavesmith_link_options) */
  const wavesmith_assemble_options* input; /* How to read the sources. */
  const char* build_id;                    /* fast, md5, sha1, uuid or 0xHEX */
  bool no_undefined, strip_debug, strip_all;
} wavesmith_link_options;

wavesmith_assembly* wavesmith_link(const wavesmith_input* inputs, size_t count, const wavesmith_link_options* options,
                                   wavesmith_error** error);
void wavesmith_assembly_free(wavesmith_assembly* assembly);

/* ---- Instructions ---- */

enum {
  WAVESMITH_FILE_SGPR,
  WAVESMITH_FILE_VGPR,
  WAVESMITH_FILE_AGPR,
  WAVESMITH_FILE_TTMP,
  WAVESMITH_FILE_VCC,
  WAVESMITH_FILE_EXEC,
  WAVESMITH_FILE_M0,
  WAVESMITH_FILE_SCC,
  WAVESMITH_FILE_MODE,
  WAVESMITH_FILE_NULL,
  WAVESMITH_FILE_FLAT_SCRATCH,
  WAVESMITH_FILE_XNACK_MASK,
  WAVESMITH_FILE_TBA,
  WAVESMITH_FILE_TMA,
  WAVESMITH_FILE_STATUS
};
enum { WAVESMITH_PART_WHOLE, WAVESMITH_PART_LOW, WAVESMITH_PART_HIGH };

typedef struct wavesmith_register {
  uint32_t first, count;
  uint8_t file, part;
} wavesmith_register;

bool wavesmith_register_parse(wavesmith_register* reg, const char* name, wavesmith_error** error);
size_t wavesmith_register_name(wavesmith_register reg, char* text, size_t capacity);
bool wavesmith_register_overlaps(wavesmith_register reg, wavesmith_register other);

enum {
  WAVESMITH_OPERAND_OFF,
  WAVESMITH_OPERAND_REGISTER,
  WAVESMITH_OPERAND_INTEGER,
  WAVESMITH_OPERAND_REAL,
  WAVESMITH_OPERAND_IMMEDIATE
};

typedef struct wavesmith_operand {
  uint32_t kind;
  wavesmith_register reg;
  int64_t integer;
  double real;
  uint32_t literal_size;
  bool neg, abs, sext;
  bool as_inline; /* The number names an inline constant, from which the operand may read another value. */
  /* Encoding ignores the rest. */
  bool read, written, second;
  wavesmith_name name, type;
} wavesmith_operand;

wavesmith_operand wavesmith_sgpr(uint32_t first, uint32_t count);
wavesmith_operand wavesmith_vgpr(uint32_t first, uint32_t count);
wavesmith_operand wavesmith_agpr(uint32_t first, uint32_t count);
wavesmith_operand wavesmith_integer(int64_t value);
wavesmith_operand wavesmith_real(double value);

typedef struct wavesmith_access {
  wavesmith_register reg;
  bool read, written, partial, implicit;
} wavesmith_access;

/* A value: copy it freely. Its members are for reading, and the functions that change it keep them true. */
typedef struct wavesmith_instruction {
  bool valid; /* False for bytes that are no instruction. */
  bool has_branch_target;
  uint32_t size;
  uint64_t address;
  uint64_t branch_target;
  uint8_t bytes[32];
  wavesmith_name mnemonic, second_mnemonic;
  uint64_t opaque[12];
} wavesmith_instruction;

/* Any bytes decode. Returns `instruction->valid`. */
bool wavesmith_decode(wavesmith_instruction* instruction, const uint8_t* code, size_t size,
                      const wavesmith_target* target, uint64_t address);
bool wavesmith_instruction_parse(wavesmith_instruction* instruction, const wavesmith_target* target, const char* line,
                                 wavesmith_error** error);
bool wavesmith_instruction_build(wavesmith_instruction* instruction, const wavesmith_target* target,
                                 const char* mnemonic, const wavesmith_operand* operands, size_t operand_count,
                                 const wavesmith_named_value* modifiers, size_t modifier_count,
                                 wavesmith_error** error);

/* Room for the text of any instruction. */
enum { WAVESMITH_TEXT_SIZE = 1024 };
size_t wavesmith_instruction_text(const wavesmith_instruction* instruction, char* text, size_t capacity);
size_t wavesmith_instruction_operands(const wavesmith_instruction* instruction, wavesmith_operand* operands,
                                      size_t capacity);
size_t wavesmith_instruction_modifiers(const wavesmith_instruction* instruction, wavesmith_field* modifiers,
                                       size_t capacity);
/* False if the encoding has no such modifier. */
bool wavesmith_instruction_modifier(const wavesmith_instruction* instruction, const char* name, int64_t* value);
size_t wavesmith_instruction_encoding(const wavesmith_instruction* instruction, char* text, size_t capacity);
void wavesmith_instruction_target(const wavesmith_instruction* instruction, wavesmith_target* target);

typedef struct wavesmith_bit_field {
  wavesmith_name name;
  uint32_t position, length, value;
} wavesmith_bit_field;

typedef struct wavesmith_operand_field {
  wavesmith_name name, symbol;
  int64_t value;
} wavesmith_operand_field;

size_t wavesmith_instruction_fields(const wavesmith_instruction* instruction, wavesmith_bit_field* fields,
                                    size_t capacity);
/* These two return 0 if there is no such operand. */
size_t wavesmith_instruction_operand_text(const wavesmith_instruction* instruction, size_t index, char* text,
                                          size_t capacity);
size_t wavesmith_instruction_operand_fields(const wavesmith_instruction* instruction, size_t index,
                                            wavesmith_operand_field* fields, size_t capacity);

bool wavesmith_instruction_set_operand(wavesmith_instruction* instruction, size_t index,
                                       const wavesmith_operand* operand, wavesmith_error** error);
bool wavesmith_instruction_set_modifier(wavesmith_instruction* instruction, const char* name, int64_t value,
                                        wavesmith_error** error);
bool wavesmith_instruction_set_branch_target(wavesmith_instruction* instruction, uint64_t address,
                                             wavesmith_error** error);
void wavesmith_instruction_set_address(wavesmith_instruction* instruction, uint64_t address);

size_t wavesmith_instruction_accesses(const wavesmith_instruction* instruction, wavesmith_access* accesses,
                                      size_t capacity);
size_t wavesmith_instruction_reads(const wavesmith_instruction* instruction, wavesmith_register* registers,
                                   size_t capacity);
size_t wavesmith_instruction_writes(const wavesmith_instruction* instruction, wavesmith_register* registers,
                                    size_t capacity);
bool wavesmith_instruction_has(const wavesmith_instruction* instruction, const char* trait);
size_t wavesmith_instruction_traits(const wavesmith_instruction* instruction, wavesmith_name* names, size_t capacity);
size_t wavesmith_instruction_counters(const wavesmith_instruction* instruction, wavesmith_name* names, size_t capacity);

typedef struct wavesmith_matrix_index {
  uint8_t block, row, column;
} wavesmith_matrix_index;

/* Item N of lane L is the element whose index is the sum of `lanes[L]` and `items[N]`. */
typedef struct wavesmith_matrix_layout {
  wavesmith_name matrix, type;
  uint32_t blocks, rows, columns;
  uint32_t item_bits, first_bit;
  char block[128], row[128], column[128];
  uint32_t lane_count, item_count;
  wavesmith_matrix_index lanes[64], items[128];
} wavesmith_matrix_layout;

/* Four, or none. */
size_t wavesmith_matrix_layouts(const wavesmith_instruction* instruction, wavesmith_matrix_layout* layouts,
                                size_t capacity);

/* ---- Binaries ---- */

typedef struct wavesmith_binary {
  size_t object_count;
  size_t skipped_count; /* A line for each entry that is no AMD GPU code. */
  const char* const* skipped;
  size_t file_count; /* The other files that were read. */
  const char* const* files;
  bool is_code_object;
} wavesmith_binary;

typedef struct wavesmith_argument {
  const char *name, *type, *kind, *address_space, *access;
  uint64_t offset, size;
} wavesmith_argument;

typedef struct wavesmith_kernel {
  const char* name;
  uint64_t address, code_size;
  uint64_t lds_size, scratch_size, kernarg_size;
  uint32_t wave_size, sgprs, vgprs, agprs, spilled_sgprs, spilled_vgprs, max_workgroup_size;
  bool uses_dynamic_stack;
  size_t argument_count;
  const wavesmith_argument* const* arguments;
} wavesmith_kernel;

/* It keeps its bytes, whatever becomes of its binary or of the file. */
typedef struct wavesmith_object {
  const char* name;
  wavesmith_target target;
  bool is_linked;
  const uint8_t* bytes;
  size_t size;
  size_t kernel_count;
  const wavesmith_kernel* const* kernels;
} wavesmith_object;

/* `limits` are as in the options for assembling, and may be NULL. The bytes are copied. */
wavesmith_binary* wavesmith_binary_open(const char* path, const wavesmith_named_value* limits, size_t limit_count,
                                        wavesmith_error** error);
wavesmith_binary* wavesmith_binary_from_bytes(const uint8_t* bytes, size_t size, const wavesmith_named_value* limits,
                                              size_t limit_count, wavesmith_error** error);
void wavesmith_binary_free(wavesmith_binary* binary);

wavesmith_object* wavesmith_binary_object(const wavesmith_binary* binary, size_t index, wavesmith_error** error);
/* The one object for this processor that has this kernel. Either may be NULL. */
wavesmith_object* wavesmith_binary_select(const wavesmith_binary* binary, const char* mcpu, const char* kernel,
                                          wavesmith_error** error);
/* The indices of all such objects. Returns 0 on failure. */
size_t wavesmith_binary_find(const wavesmith_binary* binary, const char* mcpu, const char* kernel, size_t* indices,
                             size_t capacity, wavesmith_error** error);
size_t wavesmith_binary_target_id(const wavesmith_binary* binary, size_t index, char* text, size_t capacity);
void wavesmith_object_free(wavesmith_object* object);

typedef struct wavesmith_packed {
  const uint8_t* bytes;
  size_t size;
} wavesmith_packed;

/* A new offload bundle if `into` is NULL, and else a copy of that container with these objects in it. */
wavesmith_packed* wavesmith_pack(const wavesmith_object* const* objects, size_t count, const wavesmith_binary* into,
                                 bool compress, wavesmith_error** error);
wavesmith_packed* wavesmith_binary_extract(const wavesmith_binary* binary, size_t index, wavesmith_error** error);
void wavesmith_packed_free(wavesmith_packed* packed);

bool wavesmith_object_code(const wavesmith_object* object, const char* kernel, const uint8_t** code, size_t* size,
                           wavesmith_error** error);
/* Returns 0 on failure. */
size_t wavesmith_object_descriptor(const wavesmith_object* object, const char* kernel, wavesmith_field* fields,
                                   size_t capacity, wavesmith_error** error);
/* As YAML. */
char* wavesmith_object_metadata(const wavesmith_object* object, wavesmith_error** error);

const wavesmith_string_list* wavesmith_object_find_kernels(const wavesmith_object* object, const char* name,
                                                           wavesmith_error** error);
char* wavesmith_demangle(const char* name, wavesmith_error** error);

enum {
  WAVESMITH_VALUE_NIL,
  WAVESMITH_VALUE_BOOLEAN,
  WAVESMITH_VALUE_INTEGER,
  WAVESMITH_VALUE_NATURAL,
  WAVESMITH_VALUE_REAL,
  WAVESMITH_VALUE_TEXT,
  WAVESMITH_VALUE_LIST,
  WAVESMITH_VALUE_MAP
};

typedef struct wavesmith_metadata_value {
  uint32_t kind;
  int64_t integer;
  double real;
  const char* text;
  size_t count; /* Of a text's bytes, or of the items. */
  const struct wavesmith_metadata_value* const* items;
  const struct wavesmith_metadata_value* const* keys; /* Only a map has them. */
} wavesmith_metadata_value;

typedef struct wavesmith_metadata_list {
  size_t count;
  const wavesmith_metadata_value* const* items;
} wavesmith_metadata_list;

typedef struct wavesmith_symbol {
  const char *name, *section, *type, *binding, *visibility;
  uint64_t address, size;
} wavesmith_symbol;

typedef struct wavesmith_symbol_list {
  size_t count;
  const wavesmith_symbol* const* items;
} wavesmith_symbol_list;

typedef struct wavesmith_relocation {
  const char *section, *type, *symbol;
  uint64_t address;
  int64_t addend;
} wavesmith_relocation;

typedef struct wavesmith_relocation_list {
  size_t count;
  const wavesmith_relocation* const* items;
} wavesmith_relocation_list;

typedef struct wavesmith_function {
  const char* name;
  bool is_kernel;
  uint64_t address;
  const uint8_t* code; /* It lasts as long as the object. */
  size_t size;
  wavesmith_target target;
} wavesmith_function;

typedef struct wavesmith_function_list {
  size_t count;
  const wavesmith_function* const* items;
} wavesmith_function_list;

const wavesmith_metadata_list* wavesmith_object_metadata_values(const wavesmith_object* object,
                                                                wavesmith_error** error);
const wavesmith_symbol_list* wavesmith_object_symbols(const wavesmith_object* object, wavesmith_error** error);
const wavesmith_relocation_list* wavesmith_object_relocations(const wavesmith_object* object, wavesmith_error** error);
const wavesmith_function_list* wavesmith_functions(const wavesmith_object* object, wavesmith_error** error);

/* A unified diff, which is empty if there is no difference. `mcpu` and `kernel` may be NULL. */
char* wavesmith_diff(const wavesmith_binary* before, const wavesmith_binary* after, const char* mcpu,
                     const char* kernel, uint32_t context, wavesmith_error** error);

typedef struct wavesmith_disassembly {
  const char* text; /* Terminated. */
  size_t size;
  size_t warning_count;
  const char* const* warnings; /* Those about a source name what it could not keep. */
} wavesmith_disassembly;

/* A listing, or a whole source that assembles to the same code. With a `kernel`, a listing has only that. */
wavesmith_disassembly* wavesmith_disassemble(const wavesmith_object* object, const char* kernel /* or NULL */,
                                             bool source, wavesmith_error** error);
/* A source with only that kernel, and the functions, data and metadata that it needs. */
wavesmith_disassembly* wavesmith_disassemble_alone(const wavesmith_object* object, const char* kernel,
                                                   wavesmith_error** error);
wavesmith_disassembly* wavesmith_disassemble_raw(const uint8_t* code, size_t size, const wavesmith_target* target,
                                                 bool source, wavesmith_error** error);
void wavesmith_disassembly_free(wavesmith_disassembly* disassembly);
/* Only the text of that, without its warnings. */
char* wavesmith_object_disassemble(const wavesmith_object* object, bool source, wavesmith_error** error);

/* ---- Checking ---- */

/* Zero is the default of every member but `size`. */
typedef struct wavesmith_check_options {
  size_t size; /* sizeof(wavesmith_check_options) */
  const wavesmith_assemble_options*
      input; /* How to read a source. Its target, name and limits apply to a binary too. */
  const char* kernel;
  const char* const* allowed_rules;
  size_t allowed_rule_count;
  bool pedantic;
  const void* baseline; /* An earlier version of the input. */
  size_t baseline_size;
  uint32_t threads;
} wavesmith_check_options;

typedef struct wavesmith_code_place {
  const char* file;
  uint32_t line; /* 0 in a binary. */
  bool has_address;
  uint64_t address;
  const char* source_file; /* From a binary's DWARF, if `source_line` is not 0. */
  uint32_t source_line;
} wavesmith_code_place;

typedef struct wavesmith_finding {
  const char* rule;
  const char* kernel;
  const wavesmith_code_place* place;
  const wavesmith_code_place* cause;     /* Or NULL. */
  const char* fix;                       /* Instructions, one on each line; it may be empty. */
  const wavesmith_code_place* fix_place; /* They go before this. */
  bool pedantic;
  const wavesmith_diagnostic* diagnostic;
} wavesmith_finding;

typedef struct wavesmith_check_report {
  bool ok;
  size_t diagnostic_count;
  const wavesmith_diagnostic* const* diagnostics;
  size_t finding_count;
  const wavesmith_finding* const* findings;
  uint64_t errors, warnings, pedantic, known;
  uint64_t functions, instructions, checked;
} wavesmith_check_report;

/* The input is a source or a binary. Only bad options and bad binaries fail. `options` may be NULL. */
wavesmith_check_report* wavesmith_check(const void* input, size_t size, const wavesmith_check_options* options,
                                        wavesmith_error** error);
void wavesmith_check_report_free(wavesmith_check_report* report);
size_t wavesmith_check_rules(wavesmith_name* names, size_t capacity);
size_t wavesmith_sarif(const wavesmith_check_report* report, char* text, size_t capacity);

typedef struct wavesmith_fix_options {
  size_t size;                             /* sizeof(wavesmith_fix_options) */
  const wavesmith_assemble_options* input; /* How to read the source. */
  const char* const* allowed_rules;        /* Neither to be mended nor reported. */
  size_t allowed_rule_count;
} wavesmith_fix_options;

typedef struct wavesmith_insertion {
  uint32_t line;    /* Of the input. */
  const char* text; /* Instructions, one on each line. */
} wavesmith_insertion;

typedef struct wavesmith_fixed_source {
  bool ok;
  const char* source; /* Empty unless `ok`. */
  size_t size;
  size_t insertion_count;
  const wavesmith_insertion* const* insertions;
  size_t diagnostic_count;
  const wavesmith_diagnostic* const* diagnostics;
} wavesmith_fixed_source;

/* Adds the missing waits and wait states to a source. Only bad options fail. `options` may be NULL. */
wavesmith_fixed_source* wavesmith_fix(const char* source, size_t size, const wavesmith_fix_options* options,
                                      wavesmith_error** error);
void wavesmith_fixed_source_free(wavesmith_fixed_source* fixed);

/* ---- Analyzing ---- */

typedef struct wavesmith_register_count {
  uint32_t vgprs, agprs, sgprs;
} wavesmith_register_count;

typedef struct wavesmith_analyzed_instruction {
  uint64_t address;
  uint32_t line;
  const char* text;
  wavesmith_register_count live;
  const char* free;
  size_t live_register_count;
  const wavesmith_register* live_registers;
  const char* source_file;
  uint32_t source_line;
} wavesmith_analyzed_instruction;

typedef struct wavesmith_basic_block {
  uint32_t first, size;
  size_t successor_count;
  const uint32_t* successors;
} wavesmith_basic_block;

typedef struct wavesmith_kernel_analysis {
  const char *name, *target, *object;
  uint32_t wave_size;
  bool complete, has_calls;
  size_t instruction_count;
  const wavesmith_analyzed_instruction* const* instructions;
  size_t block_count;
  const wavesmith_basic_block* const* blocks;
  size_t mix_count;
  const wavesmith_named_value* mix;
  wavesmith_register_count used, peak, peak_at;
  uint64_t lds_size, scratch_size;
  bool uses_dynamic_stack;
  uint32_t spilled_sgprs, spilled_vgprs;
  uint32_t occupancy;
  const char* limited_by;
  size_t limit_count;
  const wavesmith_named_value* limits;
} wavesmith_kernel_analysis;

typedef struct wavesmith_kernel_change {
  const char *kernel, *target, *figure;
  uint64_t before, after;
  bool is_regression;
} wavesmith_kernel_change;

typedef struct wavesmith_analysis {
  bool ok;
  size_t diagnostic_count;
  const wavesmith_diagnostic* const* diagnostics;
  size_t kernel_count;
  const wavesmith_kernel_analysis* const* kernels;
  size_t change_count; /* Since the options' baseline. */
  const wavesmith_kernel_change* const* changes;
} wavesmith_analysis;

/* As for checking. `lds` is what a launch adds to each kernel's own. */
wavesmith_analysis* wavesmith_analyze(const void* input, size_t size, const wavesmith_check_options* options,
                                      uint64_t lds, wavesmith_error** error);
void wavesmith_analysis_free(wavesmith_analysis* analysis);
char* wavesmith_pressure_svg(const wavesmith_analysis* analysis, wavesmith_error** error);
char* wavesmith_flow_dot(const wavesmith_analysis* analysis, wavesmith_error** error);
char* wavesmith_changes_markdown(const wavesmith_analysis* analysis, wavesmith_error** error);

/* ---- Running ---- */

enum { WAVESMITH_ARGUMENT_BUFFER, WAVESMITH_ARGUMENT_BYTES, WAVESMITH_ARGUMENT_LOCAL };

/* A buffer, which the kernel changes in place, or NULL; the bytes of a number or a struct; or only a size of LDS. */
typedef struct wavesmith_run_argument {
  uint32_t kind;
  void* data;
  size_t size;
} wavesmith_run_argument;

typedef struct wavesmith_buffer {
  void* data;
  size_t size;
} wavesmith_buffer;

/* Zero is the default of every member but `size`. */
typedef struct wavesmith_run_options {
  size_t size;                             /* sizeof(wavesmith_run_options) */
  const wavesmith_assemble_options* input; /* As for checking. */
  const char* kernel;
  uint32_t grid[3], workgroup[3]; /* In work-items. Zeros after the first are dimensions that are left out. */
  uint64_t lds;
  uint64_t stack;
  const wavesmith_buffer* buffers; /* The kernel sees each at `wavesmith_buffer_address` of its index. */
  size_t buffer_count;
  bool unchecked;
  uint32_t threads;
  /* Counts workgroups, from any thread but never from two at once. If it returns false, the run fails. */
  bool (*progress)(void* context, uint64_t done, uint64_t total);
  void* context;
  bool profile, trace;
  const char* registers_at;
  uint32_t chosen_workgroup[3], chosen_wave;
} wavesmith_run_options;

typedef struct wavesmith_run_finding {
  const wavesmith_finding* finding;
  uint32_t workgroup[3];
  uint32_t wave;
  bool has_lane;
  uint32_t lane;
  uint64_t count;
} wavesmith_run_finding;

typedef struct wavesmith_register_value {
  const char* name;
  size_t lane_count;
  const uint32_t* lanes;
  uint64_t unset;
} wavesmith_register_value;

typedef struct wavesmith_wave_state {
  const wavesmith_code_place* place;
  const char* text;
  uint64_t exec;
  size_t register_count;
  const wavesmith_register_value* const* registers;
} wavesmith_wave_state;

typedef struct wavesmith_instruction_count {
  const wavesmith_code_place* place;
  const char* text;
  uint64_t executions, bank_conflicts;
} wavesmith_instruction_count;

typedef struct wavesmith_run_report {
  bool ok;
  size_t diagnostic_count;
  const wavesmith_diagnostic* const* diagnostics;
  size_t finding_count;
  const wavesmith_run_finding* const* findings;
  uint64_t instructions;
  size_t trace_count;
  const wavesmith_wave_state* const* trace;
  size_t snapshot_count;
  const wavesmith_wave_state* const* snapshots;
  bool truncated;
  size_t profile_count;
  const wavesmith_instruction_count* const* profile;
} wavesmith_run_report;

/* The input is a source or a binary. Bad options, binaries and arguments fail, before anything has run. */
wavesmith_run_report* wavesmith_run(const void* input, size_t size, const wavesmith_run_argument* arguments,
                                    size_t argument_count, const wavesmith_run_options* options,
                                    wavesmith_error** error);
void wavesmith_run_report_free(wavesmith_run_report* report);
uint64_t wavesmith_buffer_address(size_t index);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
