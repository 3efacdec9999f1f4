// Where a command's text goes, with its messages and its progress.
#pragma once

#include <chrono>
#include <string>

#include "base/io/files.hpp"
#include "cli/frame/options.hpp"
#include "wavesmith/disassemble.hpp"

namespace wavesmith::cli {

inline constexpr Option threads_option{"--threads", "N", "Use this many threads; by default, up to one for each core"};

class TextDestination {
 public:
  /// `-` is standard output. Reads `threads_option`, and refuses a path that names one of the inputs.
  TextDestination(const std::string& path, const Arguments& arguments);
  TextDestination(const TextDestination&) = delete;
  TextDestination& operator=(const TextDestination&) = delete;
  ~TextDestination();

  [[nodiscard]] const TextOutput& output() const { return output_; }
  void commit() { file_.commit(); }

 private:
  void show_progress(double done);
  void hide_progress();

  core::OutputFile file_;
  TextOutput output_;
  std::chrono::steady_clock::time_point next_update_;
  bool shown_ = false;
};

}  // namespace wavesmith::cli
