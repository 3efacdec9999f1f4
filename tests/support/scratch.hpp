// A temporary folder in which a test runs commands as a user would. `wavesmith` there is the program just built.
#pragma once

#include <sys/wait.h>

#include <cstdlib>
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
  ~Scratch() { shell("rm -r " + folder_); }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + "/" + name; }

  void write(const std::string& name, std::string_view text) const {
    core::write_file(path(name), core::bytes_of(text));
  }
  [[nodiscard]] std::string read(const std::string& name) const {
    return std::string(core::InputFile::binary(path(name)).text());
  }

  /// A line for the shell. $PROJECT is the folder that the test was started in, the project's root.
  [[nodiscard]] Outcome run(const std::string& command) const {
    const int status = shell("PROJECT=$PWD PATH='" WAVESMITH_BUILD_DIR "':$PATH; cd " + folder_ + " && { " + command +
                             "\n} </dev/null >.out 2>.err");
    return {WEXITSTATUS(status), read(".out"), read(".err")};
  }

 private:
  static int shell(const std::string& command) {
    return std::system(command.c_str());  // NOLINT(bugprone-command-processor): the shell is what is tested through
  }

  std::string folder_ = "/tmp/wavesmith-test-XXXXXX";
};

}  // namespace wavesmith::test
