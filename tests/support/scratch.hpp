// A temporary folder in which a test runs commands as a user would. `wavesmith` there is the program just built.
#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/io/files.hpp"

namespace wavesmith::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

class Scratch {
 public:
  Scratch() {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::string path(std::string_view name) const { return folder_ + "/" + std::string(name); }

  void write(std::string_view name, std::string_view text) const { core::write_file(path(name), core::bytes_of(text)); }
  [[nodiscard]] std::string read(std::string_view name) const {
    return std::string(core::InputFile::binary(path(name)).text());
  }

  /// A line for the shell. $PROJECT is the folder that the test was started in, the project's root.
  [[nodiscard]] int status_of(std::string_view command) const {
    const std::string line =
        "PROJECT=$PWD PATH='" WAVESMITH_BUILD_DIR "':$PATH; cd " + folder_ + " && { " + std::string(command) + "\n}";
    const int status =
        std::system(line.c_str());  // NOLINT(bugprone-command-processor): the shell is what is tested through
    return WEXITSTATUS(status);
  }

  /// The same, with what it printed.
  [[nodiscard]] Outcome run(const std::string& command) const {
    return {status_of("{ " + command + "\n} </dev/null >.out 2>.err"), read(".out"), read(".err")};
  }

 private:
  std::string folder_ = "/tmp/wavesmith-test-XXXXXX";
};

}  // namespace wavesmith::test
