// `wavesmith ls`: the code objects in a file, and their kernels.
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <unordered_map>
#include <utility>

#include "base/printable.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "wavesmith/binary.hpp"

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
    const CodeObject object = binary.object(index);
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

class JsonReport {
 public:
  explicit JsonReport(bool with_arguments) : with_arguments_(with_arguments), writer_(buffer_) {
    writer_.StartObject();
    writer_.Key("objects");
    writer_.StartArray();
  }

  void add(const Listing& listing) {
    writer_.StartObject();
    number("index", listing.index);
    text("target", listing.object ? listing.object->target().id() : std::string(listing.target_id));
    if (const std::optional<CodeObject>& object = listing.object) {
      const Target target = object->target();
      text("name", object->name());
      text("triple", std::string(target.triple()));
      if (target.triple().ends_with("amdhsa")) number("code_object_version", target.code_object_version());
      flag("linked", object->is_linked());
      number("size", object->bytes().size());
    } else {
      text("error", listing.problem);
    }
    list("kernels", listing.kernels);
    writer_.EndObject();
    flush();
  }

  void finish() {
    writer_.EndArray();
    writer_.EndObject();
    buffer_.Put('\n');
    flush();
  }

 private:
  void flush() {
    print({buffer_.GetString(), buffer_.GetSize()});
    buffer_.Clear();
  }
  void number(const char* key, std::uint64_t value) {
    writer_.Key(key);
    writer_.Uint64(value);
  }
  void flag(const char* key, bool value) {
    writer_.Key(key);
    writer_.Bool(value);
  }
  void text(const char* key, std::string value) {
    value = printable(std::move(value));
    writer_.Key(key);
    writer_.String(value.data(), rapidjson::SizeType(value.size()));
  }
  template <typename Item>
  void list(const char* key, const std::vector<Item>& items) {
    writer_.Key(key);
    writer_.StartArray();
    for (const Item& item : items) {
      writer_.StartObject();
      members(item);
      writer_.EndObject();
    }
    writer_.EndArray();
  }

  void members(const Kernel& kernel) {
    text("name", kernel.name);
    text("demangled", demangler_(kernel.name));
    number("address", kernel.address);
    number("code_size", kernel.code_size);
    number("wave_size", kernel.wave_size);
    number("sgprs", kernel.sgprs);
    number("vgprs", kernel.vgprs);
    number("agprs", kernel.agprs);
    number("spilled_sgprs", kernel.spilled_sgprs);
    number("spilled_vgprs", kernel.spilled_vgprs);
    number("lds_size", kernel.lds_size);
    number("scratch_size", kernel.scratch_size);
    flag("uses_dynamic_stack", kernel.uses_dynamic_stack);
    number("kernarg_size", kernel.kernarg_size);
    number("max_workgroup_size", kernel.max_workgroup_size);
    if (with_arguments_) list("arguments", kernel.arguments);
  }

  void members(const KernelArgument& argument) {
    number("offset", argument.offset);
    number("size", argument.size);
    text("kind", argument.kind);
    text("name", argument.name);
    text("type", argument.type);
    text("address_space", argument.address_space);
    text("access", argument.access);
  }

  bool with_arguments_;
  Demangler demangler_;
  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_;
};

int run(const Arguments& arguments) {
  arguments.allow_one_of({"--json", "--mangled"});
  const Binary binary = Binary::open(arguments.operands()[0]);
  const Selection selection{arguments.value("--mcpu"), arguments.value("--kernel")};
  const bool with_arguments = arguments.has("--args");
  std::optional<JsonReport> json;
  if (arguments.has("--json")) json.emplace(with_arguments);

  Demangler demangler;
  int status = 0;
  const char* separator = "";
  for (const std::size_t index : binary.find(selection)) {
    const Listing listing = read_listing(binary, index, selection, with_arguments);
    if (json) {
      json->add(listing);
    } else if (listing.object) {
      print(std::exchange(separator, "\n"));
      print(table_of(*listing.object, listing.kernels, arguments.has("--mangled") ? nullptr : &demangler));
    }
    if (!listing.object) {
      print_error(listing.problem);
      status = 1;
    }
  }
  if (json) json->finish();
  return status;
}

constexpr Option options[] = {
    {"--mcpu", "T", "List only the objects for this processor or target ID"},
    {"--kernel", "NAME", "List only the kernels with this symbol or demangled name"},
    {"-a --args --arguments", "", "Show each kernel's arguments"},
    {"--mangled", "", "Show symbol names instead of demangled ones"},
    {"--json", "", "Write JSON, with both kinds of name"},
};

}  // namespace

constexpr Command ls_command{
    .name = "ls",
    .summary = "List the code objects and kernels in a binary",
    .operands = "FILE",
    .options = options,
    .run = run,
    .description =
        "FILE is a code object, an offload bundle, a host program or library with HIP code, or an archive.\n"
        "Sizes are in bytes. A + after the scratch size marks a kernel whose stack can grow beyond it.",
};

}  // namespace wavesmith::cli
