#include "assembler/input/pasted_text.hpp"

#include "assembler/state.hpp"
#include "base/format.hpp"
#include "syntax/scan.hpp"

namespace wavesmith::core {
namespace {

// The text's padding makes up the longest character.
Character character_at(const char* at) { return first_character({at, 4}); }

bool skip_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::size_t skip_any(std::string_view& text, std::string_view letters) {
  const std::size_t count = std::min(text.size(), text.find_first_not_of(letters));
  text.remove_prefix(count);
  return count;
}

constexpr std::string_view hex_digits = "0123456789abcdefABCDEF";

// The lines that llvm-objdump puts around instructions: headings, `0000000000001000 <name>:` and relocations.
bool is_listing_frame(std::string_view line) {
  line = line.substr(0, std::min(line.find(';'), line.find("//")));
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  skip_any(line, " \t");
  if (line.ends_with("file format elf64-amdgpu") || line.starts_with("Disassembly of section ")) return true;
  const bool has_address = skip_any(line, hex_digits) >= 8;
  const bool has_colon = skip_prefix(line, ":");
  skip_any(line, " \t");
  return has_colon ? has_address && line.starts_with("R_AMDGPU_") : line.starts_with('<') && line.ends_with(">:");
}

// An instruction with `// 000000001000: BF810000` after it, or the dots that stand for zeros.
bool is_listing_line(std::string_view line) {
  skip_any(line, " \t");
  if (line == "...") return true;
  line.remove_prefix(std::min(line.size(), line.find("// ")));
  return skip_prefix(line, "// ") && skip_any(line, hex_digits) == 12 && skip_prefix(line, ": ") &&
         skip_any(line, hex_digits) == 8;
}

}  // namespace

std::string_view find_stray_character(const char* at) {
  for (at = skip_space(at); !at_statement_end(at);
       at = skip_space(*at == '"' || *at == '\'' ? skip_quoted(at) : at + 1)) {
    if (!is_plain_ascii(*at)) return character_at(at).bytes;
  }
  return {};
}

void refuse_strays(Assembler& as, const char* at) {
  const std::string_view stray = find_stray_character(at);
  if (stray.empty()) return;
  report_stray(as, stray);
  throw AbandonStatement();
}

const char* skip_character(Assembler& as, const char* at) {
  const Character character = character_at(at);
  if ((!character.valid || passes_for_ascii(character)) && !is_from_argument(as, at)) refuse_strays(as, at);
  return end_of(character.bytes);
}

void refuse_lookalikes(Assembler& as, const char* at) {
  for (std::string_view stray; !(stray = find_stray_character(at)).empty();) at = skip_character(as, stray.data());
}

std::string word_behind_strays(const char* at) {
  std::string word;
  for (; continues_identifier(*at) || !is_plain_ascii(*at) || (word.empty() && (*at == ' ' || *at == '\t')); ++at) {
    if (continues_identifier(*at)) word += *at;
  }
  return word;
}

std::string lookalike_remark(std::string_view marked) {
  while (!marked.empty()) {
    const Character character = first_character(marked);
    if (passes_for_ascii(character)) return format(" (it holds the character {})", character_name(character));
    marked.remove_prefix(character.bytes.size());
  }
  return {};
}

bool explain_listing(Diagnostic& error) {
  Location& location = error.location;
  if (is_listing_frame(location.text)) {
    error.message =
        "this is a listing from llvm-objdump, not a source: run 'wavesmith dis --source' on the binary, or keep only "
        "the instructions and write each label as 'name:'";
    location.column = 1;
    location.length = std::uint32_t(location.text.size());
    return true;
  }
  if (is_listing_line(location.text)) {
    error.message += " (this line is from a listing by llvm-objdump; 'wavesmith dis --source' gives a whole source)";
  }
  return false;
}

}  // namespace wavesmith::core
