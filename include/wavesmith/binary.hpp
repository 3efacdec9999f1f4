// Shipped GPU code: the code objects in a file, and their kernels.
//
//   const auto library = wavesmith::Binary::open("librocrand.so");
//   const wavesmith::CodeObject object = library.select({.mcpu = "gfx1030"});
//   for (const wavesmith::Kernel& kernel : object.kernels()) std::cout << kernel.name << ' ' << kernel.vgprs << '\n';
//
// Both classes are handles: cheap to copy, and safe to use from many threads. Bad input throws an Error.
// Names are the file's own bytes; escape them before they reach a terminal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavesmith/limits.hpp"
#include "wavesmith/target.hpp"

#pragma GCC visibility push(default)
namespace wavesmith {

struct KernelArgument {
  std::string name;  ///< Like the type, it is empty if the compiler left it out.
  std::string type;
  std::string kind;  ///< `by_value`, `global_buffer`, `hidden_block_count_x` and so on.
  std::string address_space;
  std::string access;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Register counts are the metadata's. Without metadata, they are what the descriptor allocates.
struct Kernel {
  std::string name;
  std::uint64_t address = 0;  ///< Of the first instruction. In a relocatable object, an offset in its section.
  std::uint64_t code_size = 0;
  unsigned wave_size = 0;
  unsigned sgprs = 0;
  unsigned vgprs = 0;
  unsigned agprs = 0;
  unsigned spilled_sgprs = 0;
  unsigned spilled_vgprs = 0;
  std::uint64_t lds_size = 0;      ///< Bytes for a workgroup.
  std::uint64_t scratch_size = 0;  ///< Bytes for a work-item.
  bool uses_dynamic_stack = false;
  std::uint64_t kernarg_size = 0;
  unsigned max_workgroup_size = 0;        ///< 0 if unknown.
  std::vector<KernelArgument> arguments;  ///< Only if they were asked for.
};

/// Named as its directive is, without `.amdhsa_`; or, in code object v2 and for Mesa, as in `.amd_kernel_code_t`.
struct DescriptorField {
  std::string_view name;
  std::int64_t value = 0;
};

/// The words are those of `readelf`, in lower case.
struct ObjectSymbol {
  std::string name;
  std::string section;        ///< Its name, or `*UND*`, `*ABS*`, `*COM*` or `*LDS*`.
  std::uint64_t address = 0;  ///< In a relocatable object, an offset in its section.
  std::uint64_t size = 0;
  std::string_view type;        ///< `func`, `object`, `notype`...
  std::string_view binding;     ///< `local`, `global`, `weak`
  std::string_view visibility;  ///< `default`, `hidden`, `protected`, `internal`
};

struct ObjectRelocation {
  std::string section;  ///< That it changes.
  std::uint64_t address = 0;
  std::string_view type;  ///< `R_AMDGPU_REL32_LO`
  std::string symbol;     ///< Or a section's name. It may be empty.
  std::int64_t addend = 0;
};

/// Metadata as plain data.
struct MetadataValue {
  enum class Kind : std::uint8_t { nil, boolean, integer, natural, real, text, list, map };

  Kind kind = Kind::nil;
  std::int64_t integer = 0;  ///< Also a boolean. A `natural` is a number from 2^63 on, by its bits.
  double real = 0;
  std::string text;
  std::vector<MetadataValue> items;  ///< Of a list or a map.
  std::vector<MetadataValue> keys;   ///< One for each item of a map.

  /// The item of a map with this text for its key, or null.
  [[nodiscard]] const MetadataValue* find(std::string_view key) const {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (keys[i].kind == Kind::text && keys[i].text == key) return &items[i];
    }
    return nullptr;
  }
};

/// A C++ name as it was written. Any other name comes back unchanged.
std::string demangle(std::string_view name);

/// One AMDGPU ELF file, relocatable or linked. It keeps its bytes, whatever becomes of its Binary or of the file.
class CodeObject {
 public:
  /// Where it came from: `a.hsaco`, or `librocrand.so(0:gfx90a:xnack-)`.
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] std::span<const std::uint8_t> bytes() const;
  [[nodiscard]] Target target() const;
  [[nodiscard]] bool is_linked() const;

  /// In the order of their code.
  [[nodiscard]] std::vector<Kernel> kernels(bool with_arguments = false) const;
  /// The symbol names of the kernels that a name means; see Selection::kernel.
  [[nodiscard]] std::vector<std::string> find_kernels(std::string_view name) const;
  /// These three throw unless the name means exactly one kernel.
  [[nodiscard]] Kernel kernel(std::string_view name) const;
  [[nodiscard]] std::span<const std::uint8_t> code(std::string_view kernel) const;
  [[nodiscard]] std::vector<DescriptorField> descriptor(std::string_view kernel) const;

  /// As YAML, with a document for each note. Empty if there is none.
  [[nodiscard]] std::string metadata() const;
  /// The same, with a value for each note.
  [[nodiscard]] std::vector<MetadataValue> metadata_values() const;

  /// In the order of the table, without those for sections. A stripped object has only its dynamic ones.
  [[nodiscard]] std::vector<ObjectSymbol> symbols() const;
  [[nodiscard]] std::vector<ObjectRelocation> relocations() const;

  struct State;

 private:
  friend struct BinaryAccess;
  explicit CodeObject(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// A choice among the objects of a file. An empty member chooses all.
struct Selection {
  /// A processor, or a target ID. A setting such as `:xnack-` leaves out the objects that need the opposite.
  /// Where a bundle has nothing for the processor itself, the generic code that runs on it is chosen.
  std::string mcpu;
  /// A symbol's name, or a demangled one, with or without its signature, template arguments and namespaces.
  std::string kernel;
};

/// A code object, an offload bundle or binary, a kpack archive, a host program or library, or an archive of those.
/// Opening reads only tables of contents; an object is read, decompressed and checked when it is asked for.
class Binary {
 public:
  /// `-` is standard input. A file of over 4 MiB stays open, and once it has been written to, asking for an object
  /// throws. A thin archive, or a library whose code is in kpack archives, is followed to those files.
  static Binary open(const std::string& path, const Limits& limits = {});
  /// The name is for messages. Bytes in memory lead to no file.
  static Binary from_bytes(std::vector<std::uint8_t> bytes, std::string name = "<bytes>", const Limits& limits = {});
  /// Copies nothing: the bytes must outlive the result and its objects.
  static Binary view(std::span<const std::uint8_t> bytes, std::string name = "<bytes>", const Limits& limits = {});

  /// Whether the file is one code object, and no container.
  [[nodiscard]] bool is_code_object() const;
  /// The number of objects, which is never 0. Damaged ones count.
  [[nodiscard]] std::size_t size() const;
  /// Throws if this object is damaged. The others can still be read.
  /// `mcpu` stands in for a processor that the header of a bare object names and this library doesn't know.
  [[nodiscard]] CodeObject object(std::size_t index, std::string_view mcpu = {}) const;
  /// As the table of contents gives it, so the processor may be an unknown one. Empty if damage hides it.
  [[nodiscard]] std::string_view target_id(std::size_t index) const;
  /// An object's bytes, which need not be a valid ELF file.
  [[nodiscard]] std::vector<std::uint8_t> extract(std::size_t index) const;
  /// A line for each entry that is no object, such as SPIR-V or another vendor's code, with its place and the reason.
  [[nodiscard]] std::vector<std::string> skipped() const;
  /// The other files that were read: a thin archive's members, and kpack archives.
  [[nodiscard]] std::vector<std::string> files() const;

  /// The indices of the chosen objects, with those too damaged to rule out. Throws, saying what there is, if none
  /// match.
  [[nodiscard]] std::vector<std::size_t> find(const Selection& selection = {}) const;
  /// The one chosen object. Throws, listing the candidates, if there are several.
  [[nodiscard]] CodeObject select(const Selection& selection = {}) const;

  struct State;

 private:
  friend struct BinaryAccess;
  explicit Binary(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace wavesmith
#pragma GCC visibility pop
