// `wavesmith extract`: writes the code objects in a file to a folder.
#include <algorithm>
#include <filesystem>

#include "base/io/files.hpp"
#include "base/printable.hpp"
#include "cli/commands.hpp"
#include "cli/frame/binary_input.hpp"
#include "cli/frame/terminal.hpp"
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
std::string stem_of(const std::string& input, const Binary& binary, std::size_t index) {
  const std::string base = input == "-" ? "stdin" : std::filesystem::path(input).filename().string();
  return core::format("{}-{:0{}}-{}", safe_part(base.substr(0, base.find('.', 1))), index,
                      std::to_string(binary.size() - 1).size(), safe_part(binary.target_id(index)));
}

const char* extension_of(core::Bytes bytes) {
  constexpr std::size_t type_offset = 16;  // of an ELF file's type, which is 1 if it is relocatable
  return bytes.size() > type_offset && bytes[type_offset] == 1 ? ".o" : ".hsaco";
}

bool is_taken(const std::string& path) {
  std::error_code failure;
  return std::filesystem::exists(path, failure);
}

// Throws if something else has the name.
bool is_already_there(const std::string& path, core::Bytes bytes) {
  if (!is_taken(path)) return false;
  std::error_code failure;
  if (std::filesystem::file_size(path, failure) != bytes.size() ||
      !std::ranges::equal(core::InputFile::binary(path).bytes(), bytes)) {
    core::throw_error("'{}' exists, with other contents; remove it, or extract to another folder", path);
  }
  return true;
}

// So that a refusal comes before anything is written. A damaged object gets its message later.
void look_for_clash(const Binary& binary, std::size_t index, const std::string& stem) {
  if (!is_taken(stem + ".o") && !is_taken(stem + ".hsaco")) return;
  std::vector<std::uint8_t> bytes;
  try {
    bytes = binary.extract(index);
  } catch (const Error&) {
    return;
  }
  is_already_there(stem + extension_of(bytes), bytes);
}

int run(const Arguments& arguments) {
  const std::filesystem::path folder = arguments.value("-o");
  if (folder.empty()) throw UsageError("extract needs a folder to write to: -o DIR");
  const std::string& input = arguments.operands()[0];
  const Binary binary = open_binary(input, arguments);
  const std::vector<std::size_t> chosen = binary.find({arguments.value("--mcpu"), arguments.value("--kernel")});
  for (const std::size_t index : chosen) look_for_clash(binary, index, folder / stem_of(input, binary, index));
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
    const std::string path = folder / (stem_of(input, binary, index) + extension_of(bytes));
    if (!is_already_there(path, bytes)) {
      core::OutputFile file(path);
      file.write(bytes);
      file.commit_as_new();
    }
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
    .description =
        "Each file is named NAME-INDEX-TARGET.hsaco, and its path is printed.\n"
        "A file that has other contents is never replaced.",
};

}  // namespace wavesmith::cli
