// `wavesmith extract`: writes the code objects in a file to a folder.
#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "base/printable.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "wavesmith/binary.hpp"

namespace wavesmith::cli {
namespace {

// Nothing from the input can lead out of the folder, hide the file, or look like an option.
std::string safe_part(std::string_view text) {
  constexpr std::size_t longest = 100;
  std::string part(text.substr(0, longest));
  for (char& c : part) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (!plain && (&c == part.data() || (c != '-' && c != '+'))) c = '_';
  }
  return part;
}

// The index makes the name unique, and keeps it the same whatever else is chosen.
std::string file_name(const std::string& input, const Binary& binary, std::size_t index, core::Bytes bytes) {
  constexpr std::size_t type_offset = 16;  // of an ELF file's type, which is 1 if it is relocatable
  const std::string base = input == "-" ? "stdin" : std::filesystem::path(input).filename().string();
  return core::format("{}-{:0{}}-{}.{}", safe_part(base.substr(0, base.find('.', 1))), index,
                      std::to_string(binary.size() - 1).size(), safe_part(binary.target_id(index)),
                      bytes.size() > type_offset && bytes[type_offset] == 1 ? "o" : "hsaco");
}

int run(const Arguments& arguments) {
  const std::filesystem::path folder = arguments.value("-o");
  if (folder.empty()) throw UsageError("extract needs a folder to write to: -o DIR");
  const std::string& input = arguments.operands()[0];
  const Binary binary = Binary::open(input, limits_from(arguments));
  const std::vector<std::size_t> chosen = binary.find({arguments.value("--mcpu"), arguments.value("--kernel")});
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) core::throw_error("cannot make the folder '{}': {}", folder.string(), failure.message());

  int status = 0;
  for (const std::size_t index : chosen) {
    std::vector<std::uint8_t> bytes;
    try {
      bytes = binary.extract(index);
    } catch (const Error& error) {
      print_error(error.what());
      status = 1;
      continue;
    }
    const std::string path = folder / file_name(input, binary, index, bytes);
    core::write_file(path, bytes);
    print(core::printable(path) + '\n');
  }
  return status;
}

constexpr Option options[] = {
    {"-o --output", "DIR", "The folder to write to; it is made if need be"},
    {"--mcpu", "T", "Extract only the objects for this processor or target ID"},
    {"--kernel", "NAME", "Extract only the objects that have this kernel"},
    limit_option,
};

}  // namespace

constexpr Command extract_command{
    .name = "extract",
    .summary = "Write the code objects in a binary to a folder",
    .operands = "FILE",
    .options = options,
    .run = run,
    .description = "Each file is named NAME-INDEX-TARGET.hsaco, and its path is printed.",
};

}  // namespace wavesmith::cli
