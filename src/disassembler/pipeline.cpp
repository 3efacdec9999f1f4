#include "disassembler/pipeline.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include "base/thread_pool.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned most_threads = 32;          // each needs some 3 MB, and one at a time reads objects or writes
constexpr std::size_t most_queued = 256;       // enough to keep the others busy while the next object is read
constexpr std::size_t jobs_for_a_thread = 4;   // about a millisecond, which repays starting one
constexpr std::size_t texts_for_a_thread = 4;  // how far the others may run ahead of a slow job

}  // namespace

// Whoever finishes the oldest job writes its text, which is still in that core's cache, and any that waited behind it.
// The pool gets only the jobs near the front, which bounds the text that waits.
class Pipeline::Workers {
 public:
  Workers(Sink& sink, unsigned threads)
      : sink_(sink), most_texts_(texts_for_a_thread * threads), caches_(threads), pool_(threads, jobs_for_a_thread) {}

  void add(Job job) {
    {
      const Lock lock(mutex_);
      slots_.push_back({std::move(job)});
      ++unwritten_;
      if (released_ != 0 || slots_.size() > jobs_for_a_thread) release_jobs();
    }
    pool_.work_until([this] { return unwritten_ <= most_queued; });
  }

  void add_task(Task task) {
    ++unfinished_tasks_;
    pool_.add(
        [this, task = std::move(task)](unsigned worker) {
          task(caches_[worker].own);
          --unfinished_tasks_;
        },
        true);
  }

  void finish_tasks() {
    pool_.work_until([this] { return unfinished_tasks_ == 0; });
  }

  void finish(TextBuffer& direct) {
    // So few jobs are not worth a thread.
    if (const Lock lock(mutex_); released_ == 0 && !pool_.is_stopped()) {
      unwritten_ = 0;
      for (const Slot& slot : std::exchange(slots_, {})) slot.job(direct, caches_[0].own);
      direct.flush();
    }
    pool_.work_until([this] { return unwritten_ == 0; });
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Slot {
    Job job;
    TextBuffer text;
    bool done = false;
  };

  // Each on its own cache lines, for they are written all the time.
  struct alignas(128) WorkerCaches {
    Caches own;
  };

  void release_jobs() {
    while (released_ < std::min(slots_.size(), most_texts_))
      pool_.add([this, slot = &slots_[released_++]](unsigned worker) { run_job(*slot, caches_[worker].own); });
  }

  void run_job(Slot& slot, Caches& caches) {
    TextBuffer text;  // not the slot's, which shares a cache line with its neighbour
    Lock lock(mutex_);
    if (!spare_.empty()) {
      text = std::move(spare_.back());
      spare_.pop_back();
    }
    lock.unlock();
    std::exchange(slot.job, nullptr)(text, caches);
    lock.lock();
    slot.text = std::move(text);
    slot.done = true;
    write_finished(lock);
  }

  void write_finished(Lock& lock) {
    if (std::exchange(writing_, true)) return;
    while (!pool_.is_stopped() && !slots_.empty() && slots_.front().done) {
      TextBuffer text = std::move(slots_.front().text);
      if (!text.text().empty()) {
        lock.unlock();
        sink_.write(bytes_of(text.text()));
        lock.lock();
      }
      text.clear();
      spare_.push_back(std::move(text));
      slots_.pop_front();
      --released_;
      --unwritten_;
      release_jobs();
    }
    writing_ = false;
  }

  Sink& sink_;
  std::size_t most_texts_;
  std::vector<WorkerCaches> caches_;
  std::mutex mutex_;
  std::deque<Slot> slots_;    // the jobs not written yet
  std::size_t released_ = 0;  // to the pool, of those
  std::vector<TextBuffer> spare_;
  bool writing_ = false;
  std::atomic<std::size_t> unwritten_ = 0, unfinished_tasks_ = 0;  // for the pool to read, without the mutex
  ThreadPool pool_;                                                // last, so that its threads end before what they use
};

Pipeline::Pipeline(Sink& sink, unsigned threads) : direct_(sink) {
  threads = std::min(thread_count(threads), most_threads);
  if (threads > 1) workers_ = std::make_unique<Workers>(sink, threads);
}

Pipeline::~Pipeline() = default;

template <typename Work>
void Pipeline::guarded(Work work) {
  failed_ = true;
  work();
  failed_ = false;
}

void Pipeline::add(Job job) {
  guarded([&] { workers_ ? workers_->add(std::move(job)) : job(direct_, caches_); });
}

void Pipeline::finish() {
  guarded([&] { workers_ ? workers_->finish(direct_) : direct_.flush(); });
}

void Pipeline::add_task(Task task) {
  workers_ ? workers_->add_task(std::move(task)) : guarded([&] { task(caches_); });
}

void Pipeline::finish_tasks() {
  if (workers_) guarded([&] { workers_->finish_tasks(); });
}

void Pipeline::add_text(std::string text) {
  if (!text.empty()) add([text = std::move(text)](TextBuffer& out, Caches&) { out.append(text); });
}

bool Pipeline::is_parallel() const { return workers_ != nullptr; }
bool Pipeline::has_failed() const { return failed_; }

}  // namespace wavesmith::core
