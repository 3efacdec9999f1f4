// `wavesmith ls`: the code objects in files, and their kernels.
#include <algorithm>
#include <iterator>
#include <optional>
#include <unordered_map>
#include <utility>

#include "api/cpp/binary.hpp"
#include "base/printable.hpp"
#include "cli/commands.hpp"
#include "cli/frame/binary_input.hpp"
#include "cli/frame/many_files.hpp"
#include "cli/frame/terminal.hpp"
#include "cli/json.hpp"

namespace wavesmith::cli {
namespace {

using core::printable;

// A library has the same kernels for each target, and demangling them would take half of the time.
class Demangler {
 public:
  const std::string& operator()(const std::string& name) {
    constexpr std::size_t most_bytes = 1 << 24;
    if (bytes_ > most_bytes) *this = {};
    const auto [entry, is_new] = known_.try_emplace(name);
    if (is_new) bytes_ += name.size() + (entry->second = demangle(name)).size();
    return entry->second;
  }

 private:
  std::unordered_map<std::string, std::string> known_;
  std::size_t bytes_ = 0;
};

// One object of the file, or why it can't be read.
struct Listing {
  std::size_t index;
  std::string_view target_id;
  std::optional<CodeObject> object;
  std::vector<Kernel> kernels;
  std::string problem;
};

Listing read_listing(const Binary& binary, std::size_t index, const Selection& selection, bool with_arguments) {
  Listing listing{index, binary.target_id(index)};
  try {
    const CodeObject object = outline_of(binary, index, selection.mcpu);
    listing.kernels = object.kernels(with_arguments);
    if (!selection.kernel.empty()) {
      std::vector<std::string> names = object.find_kernels(selection.kernel);
      std::sort(names.begin(), names.end());
      std::erase_if(listing.kernels,
                    [&](const Kernel& k) { return !std::binary_search(names.begin(), names.end(), k.name); });
    }
    listing.object = object;
  } catch (const Error& error) {
    listing.problem = error.what();
  }
  return listing;
}

std::string format_of(const Target& target) {
  if (!target.triple().ends_with("amdhsa")) return std::string(target.triple());
  return core::format("code object v{}", target.code_object_version());
}

void add_argument(std::string& text, const KernelArgument& argument) {
  fmt::format_to(std::back_inserter(text), "{:>14} {:>4} bytes  {}", core::format("+{}", argument.offset),
                 argument.size, printable(argument.kind));
  for (const std::string* part : {&argument.address_space, &argument.access, &argument.type, &argument.name}) {
    if (!part->empty()) text.append("  ").append(printable(*part));
  }
  text += '\n';
}

std::string table_of(const CodeObject& object, std::span<const Kernel> kernels, Demangler* demangler) {
  std::string text =
      core::format("{}: {}, {}, {}, {} bytes, {} kernel{}\n", printable(object.name()), object.target().id(),
                   format_of(object.target()), object.is_linked() ? "linked" : "relocatable", object.bytes().size(),
                   kernels.size(), kernels.size() == 1 ? "" : "s");
  if (!kernels.empty()) text += "    CODE  SGPR  VGPR  AGPR     LDS  SCRATCH  WAVE  KERNEL\n";
  for (const Kernel& kernel : kernels) {
    text += core::format("{:8} {:5} {:5} {:5} {:7} {:8}{}{:5}  {}\n", kernel.code_size, kernel.sgprs, kernel.vgprs,
                         kernel.agprs, kernel.lds_size, kernel.scratch_size, kernel.uses_dynamic_stack ? '+' : ' ',
                         kernel.wave_size, printable(demangler == nullptr ? kernel.name : (*demangler)(kernel.name)));
    for (const KernelArgument& argument : kernel.arguments) add_argument(text, argument);
  }
  return text;
}

void add_argument(Json& json, const KernelArgument& argument) {
  json.member("offset", argument.offset);
  json.member("size", argument.size);
  json.untrusted("kind", argument.kind);
  json.untrusted("name", argument.name);
  json.untrusted("type", argument.type);
  json.untrusted("address_space", argument.address_space);
  json.untrusted("access", argument.access);
}

void add_kernel(Json& json, const Kernel& kernel, Demangler& demangler, bool with_arguments) {
  json.untrusted("name", kernel.name);
  json.untrusted("demangled", demangler(kernel.name));
  json.member("address", kernel.address);
  json.member("code_size", kernel.code_size);
  json.member("wave_size", kernel.wave_size);
  json.member("sgprs", kernel.sgprs);
  json.member("vgprs", kernel.vgprs);
  json.member("agprs", kernel.agprs);
  json.member("spilled_sgprs", kernel.spilled_sgprs);
  json.member("spilled_vgprs", kernel.spilled_vgprs);
  json.member("lds_size", kernel.lds_size);
  json.member("scratch_size", kernel.scratch_size);
  json.member("uses_dynamic_stack", kernel.uses_dynamic_stack);
  json.member("kernarg_size", kernel.kernarg_size);
  json.member("max_workgroup_size", kernel.max_workgroup_size);
  if (with_arguments)
    json.objects("arguments", kernel.arguments, [&](const KernelArgument& argument) { add_argument(json, argument); });
}

void add_listing(Json& json, const Listing& listing, Demangler& demangler, bool with_arguments) {
  json.member("index", listing.index);
  json.untrusted("target", listing.object ? listing.object->target().id() : std::string(listing.target_id));
  if (const std::optional<CodeObject>& object = listing.object) {
    const Target target = object->target();
    json.untrusted("name", object->name());
    json.member("triple", target.triple());
    if (target.triple().ends_with("amdhsa")) json.member("code_object_version", target.code_object_version());
    json.member("linked", object->is_linked());
    json.member("size", object->bytes().size());
  } else {
    json.untrusted("error", listing.problem);
  }
  json.objects("kernels", listing.kernels,
               [&](const Kernel& kernel) { add_kernel(json, kernel, demangler, with_arguments); });
}

// Shows each object of each file, and returns whether all could be read. `skipped` gets the other entries.
bool list_files(const Arguments& arguments, std::vector<std::string>& skipped,
                const std::function<void(const std::string& path, const Listing&)>& show) {
  const Selection selection{arguments.value("--mcpu"), arguments.value("--kernel")};
  bool ok = true;
  return for_each_file(find_files(arguments.operands(), false),
                       [&](const std::string& path) {
                         const Binary binary = open_binary(path, arguments);
                         std::ranges::move(binary.skipped(), std::back_inserter(skipped));
                         for (const std::size_t index : binary.find(selection)) {
                           const Listing listing = read_listing(binary, index, selection, arguments.has("--args"));
                           if (!listing.object) print_error(listing.problem);
                           ok &= listing.object.has_value();
                           show(path, listing);
                         }
                       }) &&
         ok;
}

int run(const Arguments& arguments) {
  arguments.allow_one_of({"--json", "--mangled"});
  arguments.files().add_output("-");
  Demangler demangler;
  std::vector<std::string> skipped;
  if (!arguments.has("--json")) {
    const char* separator = "";
    const bool ok = list_files(arguments, skipped, [&](const std::string&, const Listing& listing) {
      if (!listing.object) return;
      print(std::exchange(separator, "\n"));
      print(table_of(*listing.object, listing.kernels, arguments.has("--mangled") ? nullptr : &demangler));
    });
    return ok ? 0 : 1;
  }
  return print_json_list(
      "objects",
      [&](Json& json) {
        return list_files(arguments, skipped, [&](const std::string& path, const Listing& listing) {
          json.object([&] {
            json.untrusted("file", path);
            add_listing(json, listing, demangler, arguments.has("--args"));
          });
          print(json.take());
        });
      },
      [&](Json& json) { json.values("skipped", skipped, printable); });
}

constexpr Option options[] = {
    {"--mcpu", "T", "List only the objects for this processor or target ID"},
    {"--kernel", "NAME", "List only the kernels with this symbol or demangled name"},
    {"-a --args --arguments", "", "Show each kernel's arguments"},
    {"--mangled", "", "Show symbol names instead of demangled ones"},
    {"--json", "", "Write JSON, with both kinds of name"},
    limit_option,
};

}  // namespace

constexpr Command ls_command{
    .name = "ls",
    .summary = "List the code objects and kernels in binaries",
    .operands = "FILE...",
    .options = options,
    .run = run,
    .description =
        "Each FILE is a code object, an offload bundle or binary, a kpack, a host program or library, an archive,\n"
        "or a folder of those.\n"
        "Sizes are in bytes. A + after the scratch size marks a kernel whose stack can grow beyond it.",
};

}  // namespace wavesmith::cli
