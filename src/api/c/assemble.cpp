// The C interface: errors, targets and assembling.
#include <cstddef>
#include <cstdlib>
#include <memory>

#include "api/c/messages.hpp"
#include "base/format.hpp"

// An error is its message, from malloc. Running out of memory needs none.
namespace wavesmith::c {
namespace {

constexpr char out_of_memory[] = "out of memory";

struct OwnedAssembly : wavesmith_assembly {
  Assembly result;
  Messages messages;

  explicit OwnedAssembly(Assembly assembly) : result(std::move(assembly)) {
    static_cast<wavesmith_assembly&>(*this) = {result.ok, result.bytes.data(), result.bytes.size(),
                                               result.diagnostics.size(), messages.publish(result.diagnostics)};
  }
};

static_assert(WAVESMITH_OUTPUT_TEXT == int(Output::text) && WAVESMITH_SEVERITY_NOTE == int(Severity::note));

}  // namespace

const wavesmith_diagnostic* const* Messages::publish(std::span<const Diagnostic> diagnostics) {
  const auto keep = [&](std::string text) { return texts_.emplace_back(std::move(text)).c_str(); };
  auto& list = lists_.emplace_back();
  for (const Diagnostic& each : diagnostics) {
    const Location& at = each.location;
    std::vector<Diagnostic> notes;
    notes.reserve(each.notes.size());
    for (const Note& note : each.notes) notes.push_back({Severity::note, note.location, note.message});
    list.items.push_back({unsigned(each.severity), at.line, at.column, at.length, keep(at.file), keep(each.message),
                          keep(render(each)), notes.size(), publish(notes)});
  }
  return list.publish();
}

AssembleOptions options_from(const wavesmith_assemble_options& given) {
  if (given.size != sizeof given && given.size != offsetof(wavesmith_assemble_options, insert_waits))
    core::throw_error("the options' size is {}, and must be {}", given.size, sizeof given);
  if (given.output > WAVESMITH_OUTPUT_TEXT) core::throw_error("there is no output number {}", given.output);
  AssembleOptions options{.output = Output(given.output), .file_access = !given.no_file_access};
  if (given.target != nullptr) options.target = from_c(given.target).options();
  for (const auto& symbol : std::span(given.symbols, given.symbol_count))
    options.symbols.emplace_back(symbol.name, symbol.value);
  options.include_directories.assign(given.include_directories,
                                     given.include_directories + given.include_directory_count);
  if (given.read_include != nullptr) {
    options.read_include = [&given](std::string_view name) {
      std::size_t size = 0;
      const char* contents = given.read_include(given.context, std::string(name).c_str(), &size);
      return contents == nullptr ? std::nullopt : std::optional(std::string(contents, size));
    };
  }
  options.debug_info.generate = given.debug_info;
  if (given.warnings_as_errors) options.warnings = Warnings::as_errors;
  options.insert_waits = given.size == sizeof given && given.insert_waits;
  options.limits = limits_from(given.limits, given.limit_count);
  return options;
}

void report(wavesmith_error** error, const char* message) noexcept {
  if (error == nullptr) return;
  char* copy = message != nullptr ? strdup(message) : nullptr;
  *error = reinterpret_cast<wavesmith_error*>(copy != nullptr ? copy : const_cast<char*>(out_of_memory));
}

void convert(const Target& target, wavesmith_target& out) {
  out = {{},
         {},
         {},
         target.wave_size(),
         target.code_object_version(),
         target.sgpr_count(),
         target.vgpr_count(),
         target.agpr_count()};
  convert(target.id(), out.id);
  convert(target.processor(), out.processor);
  convert(target.generation(), out.generation);
  std::memcpy(out.opaque, &target, sizeof target);
}

Limits limits_from(const wavesmith_named_value* values, std::size_t count) {
  Limits limits;
  for (const auto& each : std::span(values, count)) limits.set(each.name, std::uint64_t(each.value));
  return limits;
}

}  // namespace wavesmith::c

using namespace wavesmith;
using namespace wavesmith::c;

const char* wavesmith_version() { return version(); }
const char* wavesmith_error_message(const wavesmith_error* error) { return reinterpret_cast<const char*>(error); }
void wavesmith_string_free(char* text) { std::free(text); }

void wavesmith_error_free(wavesmith_error* error) {
  if (wavesmith_error_message(error) != out_of_memory) std::free(error);
}

bool wavesmith_target_parse(wavesmith_target* target, const char* id, wavesmith_error** error) {
  return attempt(error, [&] { convert(Target(id), *target); });
}

bool wavesmith_target_override(wavesmith_target* target, const char* triple, const char* attributes, uint32_t wave_size,
                               uint32_t code_object_version, wavesmith_error** error) {
  return attempt(error, [&] {
    convert(from_c(target).with({{}, or_empty(triple), or_empty(attributes), wave_size, code_object_version}), *target);
  });
}

uint32_t wavesmith_target_llvm_version(const wavesmith_target* target) { return from_c(target).llvm_version(); }

bool wavesmith_target_set_llvm_version(wavesmith_target* target, uint32_t llvm_version, wavesmith_error** error) {
  return attempt(error, [&] { convert(from_c(target).with({.llvm_version = llvm_version}), *target); });
}

size_t wavesmith_processors(wavesmith_target* targets, size_t capacity) { return fill(targets, capacity, processors); }

size_t wavesmith_target_triple(const wavesmith_target* target, char* text, size_t capacity) {
  return copy_text(from_c(target).triple(), text, capacity);
}

size_t wavesmith_target_other_names(const wavesmith_target* target, wavesmith_name* names, size_t capacity) {
  return fill(names, capacity, [&] { return from_c(target).other_names(); });
}

size_t wavesmith_other_names(const wavesmith_target* target, const char* mnemonic, wavesmith_name* names,
                             size_t capacity) {
  return fill(names, capacity, [&] { return other_names(from_c(target), mnemonic); });
}

size_t wavesmith_target_features(const wavesmith_target* target, wavesmith_name* names, size_t capacity) {
  return fill(names, capacity, [&] { return from_c(target).features(); });
}

size_t wavesmith_target_mnemonics(const wavesmith_target* target, wavesmith_name* names, size_t capacity) {
  return fill(names, capacity, [&] { return mnemonics(from_c(target)); });
}

bool wavesmith_target_has(const wavesmith_target* target, const char* feature) {
  return guarded(nullptr, [&] { return from_c(target).has(feature); });
}

bool wavesmith_target_has_mnemonic(const wavesmith_target* target, const char* mnemonic) {
  return guarded(nullptr, [&] { return from_c(target).has_mnemonic(mnemonic); });
}

bool wavesmith_target_accepts(const wavesmith_target* target, const char* line) {
  return guarded(nullptr, [&] { return from_c(target).accepts(line); });
}

wavesmith_assembly* wavesmith_assemble(const char* source, size_t size, const wavesmith_assemble_options* options,
                                       wavesmith_error** error) {
  return guarded(error, [&]() -> wavesmith_assembly* {
    const AssembleOptions chosen = options != nullptr ? options_from(*options) : AssembleOptions();
    const AssemblyInput input{options != nullptr && options->name != nullptr ? options->name : "<source>",
                              std::string_view(source, size)};
    return new OwnedAssembly(assemble({&input, 1}, chosen));
  });
}

wavesmith_assembly* wavesmith_link(const wavesmith_input* inputs, size_t count, const wavesmith_link_options* options,
                                   wavesmith_error** error) {
  return guarded(error, [&]() -> wavesmith_assembly* {
    if (options != nullptr) require_size(options->size, sizeof *options);
    const wavesmith_link_options given = options != nullptr ? *options : wavesmith_link_options{};
    AssembleOptions chosen = given.input != nullptr ? options_from(*given.input) : AssembleOptions();
    chosen.linker = {given.build_id != nullptr ? given.build_id : "none", given.no_undefined, given.strip_debug,
                     given.strip_all};
    std::vector<AssemblyInput> list;
    for (const wavesmith_input& each : std::span(inputs, count)) {
      list.push_back({each.name != nullptr ? each.name : core::format("<input {}>", list.size()),
                      std::string_view(static_cast<const char*>(each.bytes), each.size)});
    }
    return new OwnedAssembly(link(list, chosen));
  });
}

void wavesmith_assembly_free(wavesmith_assembly* assembly) { delete static_cast<OwnedAssembly*>(assembly); }
