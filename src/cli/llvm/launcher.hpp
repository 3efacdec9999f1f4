// The launcher: `wavesmith /opt/rocm/bin/amdclang++ ARGS`.
//
// It runs the stand-in for that tool with `Arguments::has_fallback` set. A stand-in first finds out whether the job is
// one that it does as the real tool would, and throws HandOn if not; the launcher then becomes the real tool. So
// `-x assembler k.s` is assembled here, a fault in k.s is reported here, and `-x hip k.cpp` goes to amdclang++.
//
// Until a stand-in knows, it writes nothing and uses up no stream, so that the real tool finds everything as it was.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "cli/frame/options.hpp"

namespace wavesmith::cli {

/// `what()` is the reason, for the log.
class HandOn : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr std::string_view about_the_tool = "it asks about the tool itself";

/// Whether the word in a command's place is a path, or the name of one of LLVM's tools.
bool is_tool(std::string_view word);

/// `words` starts with the tool. `stand_in` is null if its name chooses none. It returns only if nothing was handed on.
int launch(const Command* stand_in, std::span<const std::string> words);

/// For what a stand-in does in its own way. Without a launcher it does nothing.
void hand_on_if_possible(const Arguments& arguments, std::string_view reason);

/// To be called before reading a file whose contents decide, since a pipe can be read only once.
void hand_on_if_stream(const Arguments& arguments, const std::string& path);

/// Makes what has been read from standard input its contents again.
void refill_standard_input(core::Bytes bytes);

/// Runs a step that finds out whether a job is supported. Under the launcher, its refusal hands the job on.
template <typename Step>
auto or_hand_on(const Arguments& arguments, Step step) {
  try {
    return step();
  } catch (const UsageError& refusal) {
    hand_on_if_possible(arguments, refusal.what());
    throw;
  } catch (const Error& refusal) {
    hand_on_if_possible(arguments, refusal.what());
    throw;
  }
}

}  // namespace wavesmith::cli
