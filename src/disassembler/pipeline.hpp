// Jobs that make text run on several threads, and their text reaches the sink in the order in which they were added.
// The thread that adds them works too, so with one thread a job runs at once and writes straight to the sink.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "base/text_buffer.hpp"
#include "disassembler/text_cache.hpp"

namespace wavesmith::core {

/// The bytes of code to give one job: its text, some fifteen times that, then stays in a level 2 cache.
inline constexpr std::size_t job_size = 1 << 13;

/// What a thread keeps from one job to the next.
struct Caches {
  TextCache texts;
  TextCache sizes;  // without texts, for scanning
};

class Pipeline {
 public:
  using Job = std::function<void(TextBuffer&, Caches&)>;
  using Task = std::function<void(Caches&)>;

  /// 0 threads is one for each core.
  Pipeline(Sink& sink, unsigned threads);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  /// Drops the jobs that have not started, and waits for those that have.
  ~Pipeline();

  /// Both throw what an earlier job or the sink has thrown.
  void add(Job job);
  /// Returns when every job has run and its text is written.
  void finish();

  /// Work that makes no text, and that the caller will wait for. It goes ahead of the jobs, which are thus left to keep
  /// the other threads busy while the caller works alone.
  void add_task(Task task);
  /// Returns when every task has run. It throws as `finish` does.
  void finish_tasks();

  void add_text(std::string text);
  [[nodiscard]] bool is_parallel() const;
  /// Whether a job or the sink has thrown, so that nothing more can be written.
  [[nodiscard]] bool has_failed() const;

  /// Says what part of the current object has been given out.
  void report(double part) const {
    if (progress) progress(part);
  }
  std::function<void(double)> progress;

 private:
  class Workers;

  template <typename Work>
  void guarded(Work work);

  TextBuffer direct_;
  Caches caches_;  // for when there are no workers
  std::unique_ptr<Workers> workers_;
  bool failed_ = false;
};

}  // namespace wavesmith::core
