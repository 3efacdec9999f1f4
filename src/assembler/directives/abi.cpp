// The table of ABI directives, with advice for those that LLVM no longer takes.
#include "assembler/directives/abi.hpp"

#include "assembler/directives/directives.hpp"
#include "base/format.hpp"
#include "object/elf/elf.hpp"

namespace wavesmith::core {
namespace {

void amdgpu_hsa_kernel(Assembler& as) {
  require_hsa(as, false);
  const SymbolId kernel = symbol_named(as, read_name(as));
  as.symbols[kernel].type = symbol_type_hsa_kernel;
  as.symbols[kernel].listed = true;
  start_kernel_scope(as);
}

[[noreturn]] void retired(Assembler& as, std::string_view advice, std::string_view last = {}) {
  const std::string_view name = as.directive;
  if (!last.empty()) read_lines_until(as, last);
  fail(as, name, format("{} belongs to a code object version that is no longer written; {}", name, advice));
}

void old_version(Assembler& as) { retired(as, "write .amdhsa_code_object_version 4, 5 or 6, or nothing"); }
void old_isa(Assembler& as) {
  retired(as, format("write .amdgcn_target \"amdgcn-amd-amdhsa--{}\", or nothing", target_id(as.target)));
}
void old_metadata(Assembler& as) {
  retired(as, "write .amdgpu_metadata, with amdhsa.version and amdhsa.kernels", ".end_amd_amdgpu_hsa_metadata");
}
void older_metadata(Assembler& as) {
  retired(as, "write .amdgpu_metadata, with amdhsa.version and amdhsa.kernels", ".end_amdgpu_code_object_metadata");
}
void old_text(Assembler& as) { retired(as, "write .text"); }
void old_data(Assembler& as) { retired(as, "write .data"); }
void old_rodata(Assembler& as) { retired(as, "write .rodata"); }
void old_global(Assembler& as) { retired(as, "write .globl and .type NAME,@object"); }

void stray_end(Assembler& as) { fail(as, as.directive, format("{} ends no block", as.directive)); }

constexpr Directive directives[] = {
    {".amdhsa_kernel", amdhsa_kernel},
    {".amdgpu_metadata", amdgpu_metadata},
    {".amdgpu_info", amdgpu_info},
    {".amd_kernel_code_t", amd_kernel_code},
    {".amdgpu_hsa_kernel", amdgpu_hsa_kernel},
    {".amd_amdgpu_isa", isa_name_note},
    {".amdgpu_pal_metadata", pal_metadata},
    {".amd_amdgpu_pal_metadata", pal_register_pairs},
    {".end_amdhsa_kernel", stray_end},
    {".end_amdgpu_metadata", stray_end},
    {".end_amdgpu_info", stray_end},
    {".end_amd_kernel_code_t", stray_end},
    {".end_amdgpu_pal_metadata", stray_end},
    {".hsa_code_object_version", old_version},
    {".hsa_code_object_isa", old_isa},
    {".amd_amdgpu_hsa_metadata", old_metadata},
    {".amdgpu_code_object_metadata", older_metadata},
    {".hsatext", old_text},
    {".hsadata_global_agent", old_data},
    {".hsadata_global_program", old_data},
    {".hsarodata_readonly_agent", old_rodata},
    {".amdgpu_hsa_module_global", old_global},
    {".amdgpu_hsa_program_global", old_global},
};

}  // namespace

void require_hsa(Assembler& as, bool wanted, std::string_view last) {
  if ((as.target.os == Os::amdhsa) == wanted) return;
  const std::string_view name = as.directive;
  if (!last.empty()) read_lines_until(as, last);
  if (wanted) fail(as, name, format("{} needs the triple amdgcn-amd-amdhsa", name));
  fail(as, name,
       format("{} is only for the Mesa and PAL triples; for HSA, name the processor with .amdgcn_target and describe "
              "each kernel with .amdhsa_kernel",
              name));
}

Directives abi_directives() { return directives; }

}  // namespace wavesmith::core
