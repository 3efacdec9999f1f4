// One call's output: its text, warnings and progress, over any number of objects.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/format.hpp"
#include "base/io/sink.hpp"
#include "disassembler/input_object.hpp"
#include "disassembler/pipeline.hpp"
#include "object/container/container.hpp"
#include "wavesmith/disassemble.hpp"

namespace wavesmith::core {

class TextWriter final : public Sink {
 public:
  explicit TextWriter(const TextOutput& output) : TextWriter(output, output.threads) {}
  TextWriter(const TextOutput& output, unsigned threads) : output_(output), pipeline_(*this, threads) {
    if (!output.write) throw Error("the output has no function to write with");
    pipeline_.progress = output.progress;
  }

  void write(Bytes bytes) override { output_.write(text_of(bytes)); }
  Pipeline& pipeline() { return pipeline_; }

  [[nodiscard]] Warn warner(std::string name) {
    return [this, name = std::move(name)](const std::string& message) {
      std::string named = name.empty() ? message : format("{}: {}", name, message);
      output_.message ? output_.message(Severity::warning, named) : warnings_.push_back(std::move(named));
    };
  }

  Disassembly result(bool ok = true) { return {ok, std::move(warnings_)}; }

  /// Works on each object, and passes over those that are damaged. Returns whether there was none.
  template <typename Work>
  bool for_each(std::span<const Member> members, std::span<const std::size_t> chosen, Work work) {
    const auto weight = [&](std::size_t index) { return double(members[index].size + 1); };
    double total = 0, done = 0;
    for (const std::size_t index : chosen) total += weight(index);
    bool clean = true;
    for (const std::size_t index : chosen) {
      if (output_.progress) {
        pipeline_.progress = [&tell = output_.progress, done, total, size = weight(index)](double part) {
          tell((done + part * size) / total);
        };
      }
      try {
        work(index);
      } catch (const Error& error) {
        if (pipeline_.has_failed() || !output_.message || chosen.size() == 1) throw;
        output_.message(Severity::error, error.what());
        clean = false;
      }
      done += weight(index);
    }
    pipeline_.finish();
    return clean;
  }

 private:
  const TextOutput& output_;
  std::vector<std::string> warnings_;
  Pipeline pipeline_;
};

}  // namespace wavesmith::core
