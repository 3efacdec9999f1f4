#include "cli/frame/text_output.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "cli/frame/terminal.hpp"

namespace wavesmith::cli {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

namespace {

std::string no_input(const std::string& path, const Arguments& arguments) {
  arguments.files().add_output(path);
  return path;
}

}  // namespace

TextDestination::TextDestination(const std::string& path, const Arguments& arguments)
    : file_(no_input(path, arguments)), next_update_(steady_clock::now() + milliseconds(500)) {
  output_.write = [this](std::string_view text) { file_.write(core::bytes_of(text)); };
  output_.message = [this](Severity severity, std::string_view message) {
    hide_progress();
    severity == Severity::error ? print_error(message) : print_warning(message);
  };
  output_.threads = unsigned(std::min<std::uint64_t>(arguments.number("--threads").value_or(0), 1024));
  output_.colour = path == "-" && wants_colour(stdout);
  // Text on the terminal is its own progress, and a pipe may lead to a pager.
  const bool to_pipe = path == "-" && lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0;
  if (isatty(STDERR_FILENO) != 0 && !file_.is_terminal() && !to_pipe) {
    output_.progress = [this](double done) { show_progress(done); };
  }
}

TextDestination::~TextDestination() { hide_progress(); }

void TextDestination::show_progress(double done) {
  const steady_clock::time_point now = steady_clock::now();
  if (now < next_update_) return;
  next_update_ = now + milliseconds(100);
  shown_ = true;
  std::fprintf(stderr, "\rwavesmith: %3.0f%%", 100 * done);
}

void TextDestination::hide_progress() {
  if (std::exchange(shown_, false)) std::fputs("\r               \r", stderr);
}

}  // namespace wavesmith::cli
