// The C interface: binaries, their objects and their kernels.
#include "api/c/c.hpp"

namespace wavesmith::c {
namespace {

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

struct OwnedBinary : wavesmith_binary {
  Binary binary;
  std::vector<std::string> lines = binary.skipped(), paths = binary.files();
  std::vector<const char*> line_pointers = pointers_to(lines), path_pointers = pointers_to(paths);

  explicit OwnedBinary(Binary opened) : binary(std::move(opened)) {
    static_cast<wavesmith_binary&>(*this) = {binary.size(), lines.size(),         line_pointers.data(),
                                             paths.size(),  path_pointers.data(), binary.is_code_object()};
  }
};

struct OwnedPacked : wavesmith_packed {
  std::vector<std::uint8_t> contents;

  explicit OwnedPacked(std::vector<std::uint8_t> packed)
      : wavesmith_packed{packed.data(), packed.size()}, contents(std::move(packed)) {}
};

struct OwnedObject : wavesmith_object {
  CodeObject object;
  std::vector<Kernel> described;
  std::vector<PointerList<wavesmith_argument>> argument_lists;
  PointerList<wavesmith_kernel> kernel_list;

  explicit OwnedObject(CodeObject chosen)
      : object(std::move(chosen)), described(object.kernels(true)), argument_lists(described.size()) {
    for (const Kernel& k : described) {
      auto& list = argument_lists[kernel_list.items.size()];
      for (const KernelArgument& a : k.arguments) {
        list.items.push_back({a.name.c_str(), a.type.c_str(), a.kind.c_str(), a.address_space.c_str(), a.access.c_str(),
                              a.offset, a.size});
      }
      kernel_list.items.push_back({k.name.c_str(), k.address, k.code_size, k.lds_size, k.scratch_size, k.kernarg_size,
                                   k.wave_size, k.sgprs, k.vgprs, k.agprs, k.spilled_sgprs, k.spilled_vgprs,
                                   k.max_workgroup_size, k.uses_dynamic_stack, list.items.size(), list.publish()});
    }
    static_cast<wavesmith_object&>(*this) = {
        object.name().c_str(), {}, object.is_linked(), object.bytes().data(), object.bytes().size(), described.size(),
        kernel_list.publish()};
    convert(object.target(), target);
  }
};

struct OwnedDisassembly : wavesmith_disassembly {
  std::string written;
  Disassembly result;
  std::vector<const char*> pointers;

  OwnedDisassembly(const CodeObject& object, const DisassemblyOptions& options)
      : OwnedDisassembly([&](const TextOutput& output) { return disassemble(object, options, output); }) {}
  explicit OwnedDisassembly(const std::function<Disassembly(const TextOutput&)>& work)
      : result(work({.write = [&](std::string_view piece) { written += piece; }})) {
    pointers = pointers_to(result.warnings);
    static_cast<wavesmith_disassembly&>(*this) = {written.c_str(), written.size(), pointers.size(), pointers.data()};
  }
};

}  // namespace

const Binary& inside(const wavesmith_binary* binary) { return static_cast<const OwnedBinary*>(binary)->binary; }
const CodeObject& inside(const wavesmith_object* object) { return static_cast<const OwnedObject*>(object)->object; }

char* released(const std::string& text) {
  char* copy = strdup(text.c_str());
  if (copy == nullptr) throw std::bad_alloc();
  return copy;
}

}  // namespace wavesmith::c

using namespace wavesmith;
using namespace wavesmith::c;

wavesmith_binary* wavesmith_binary_open(const char* path, const wavesmith_named_value* limits, size_t limit_count,
                                        wavesmith_error** error) {
  return guarded(error, [&] { return new OwnedBinary(Binary::open(path, limits_from(limits, limit_count))); });
}

wavesmith_binary* wavesmith_binary_from_bytes(const uint8_t* bytes, size_t size, const wavesmith_named_value* limits,
                                              size_t limit_count, wavesmith_error** error) {
  return guarded(error, [&] {
    return new OwnedBinary(Binary::from_bytes({bytes, bytes + size}, "<bytes>", limits_from(limits, limit_count)));
  });
}

void wavesmith_binary_free(wavesmith_binary* binary) { delete static_cast<OwnedBinary*>(binary); }

wavesmith_object* wavesmith_binary_object(const wavesmith_binary* binary, size_t index, wavesmith_error** error) {
  return guarded(error, [&] { return new OwnedObject(inside(binary).object(index)); });
}

wavesmith_object* wavesmith_binary_select(const wavesmith_binary* binary, const char* mcpu, const char* kernel,
                                          wavesmith_error** error) {
  return guarded(error, [&] { return new OwnedObject(inside(binary).select({or_empty(mcpu), or_empty(kernel)})); });
}

size_t wavesmith_binary_find(const wavesmith_binary* binary, const char* mcpu, const char* kernel, size_t* indices,
                             size_t capacity, wavesmith_error** error) {
  return fill(indices, capacity, [&] { return inside(binary).find({or_empty(mcpu), or_empty(kernel)}); }, error);
}

size_t wavesmith_binary_target_id(const wavesmith_binary* binary, size_t index, char* text, size_t capacity) {
  return guarded(nullptr, [&] { return copy_text(inside(binary).target_id(index), text, capacity); });
}

wavesmith_packed* wavesmith_binary_extract(const wavesmith_binary* binary, size_t index, wavesmith_error** error) {
  return guarded(error, [&] { return new OwnedPacked(inside(binary).extract(index)); });
}

void wavesmith_object_free(wavesmith_object* object) { delete static_cast<OwnedObject*>(object); }

wavesmith_packed* wavesmith_pack(const wavesmith_object* const* objects, size_t count, const wavesmith_binary* into,
                                 bool compress, wavesmith_error** error) {
  return guarded(error, [&] {
    std::vector<CodeObject> all;
    for (const wavesmith_object* object : std::span(objects, count)) all.push_back(inside(object));
    return new OwnedPacked(pack(all, {compress, into != nullptr ? std::optional(inside(into)) : std::nullopt}));
  });
}

void wavesmith_packed_free(wavesmith_packed* packed) { delete static_cast<OwnedPacked*>(packed); }

bool wavesmith_object_code(const wavesmith_object* object, const char* kernel, const uint8_t** code, size_t* size,
                           wavesmith_error** error) {
  return attempt(error, [&] {
    const std::span<const std::uint8_t> bytes = inside(object).code(kernel);
    *code = bytes.data();
    *size = bytes.size();
  });
}

size_t wavesmith_object_descriptor(const wavesmith_object* object, const char* kernel, wavesmith_field* fields,
                                   size_t capacity, wavesmith_error** error) {
  return fill(fields, capacity, [&] { return inside(object).descriptor(kernel); }, error);
}

char* wavesmith_object_metadata(const wavesmith_object* object, wavesmith_error** error) {
  return guarded(error, [&] { return released(inside(object).metadata()); });
}

wavesmith_disassembly* wavesmith_disassemble(const wavesmith_object* object, const char* kernel, bool source,
                                             wavesmith_error** error) {
  return guarded(error,
                 [&] { return new OwnedDisassembly(inside(object), {.kernel = or_empty(kernel), .source = source}); });
}

wavesmith_disassembly* wavesmith_disassemble_alone(const wavesmith_object* object, const char* kernel,
                                                   wavesmith_error** error) {
  return guarded(error, [&] {
    return new OwnedDisassembly(inside(object), {.kernel = or_empty(kernel), .source = true, .alone = true});
  });
}

wavesmith_disassembly* wavesmith_disassemble_raw(const uint8_t* code, size_t size, const wavesmith_target* target,
                                                 bool source, wavesmith_error** error) {
  return guarded(error, [&] {
    return new OwnedDisassembly([&](const TextOutput& output) {
      return disassemble_raw({code, size}, {.target = from_c(target).options(), .source = source}, output);
    });
  });
}

char* wavesmith_diff(const wavesmith_binary* before, const wavesmith_binary* after, const char* mcpu,
                     const char* kernel, uint32_t context, wavesmith_error** error) {
  return guarded(error, [&] {
    std::string text;
    diff(inside(before), inside(after), {{or_empty(mcpu)}, or_empty(kernel), context},
         {.write = [&](std::string_view piece) { text += piece; }});
    return released(text);
  });
}

char* wavesmith_demangle(const char* name, wavesmith_error** error) {
  return guarded(error, [&] { return released(demangle(name)); });
}

void wavesmith_disassembly_free(wavesmith_disassembly* disassembly) {
  delete static_cast<OwnedDisassembly*>(disassembly);
}

char* wavesmith_object_disassemble(const wavesmith_object* object, bool source, wavesmith_error** error) {
  return guarded(error, [&] { return released(OwnedDisassembly(inside(object), {.source = source}).written); });
}
