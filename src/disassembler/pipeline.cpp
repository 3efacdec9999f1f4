#include "disassembler/pipeline.hpp"

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace wavesmith::core {
namespace {

constexpr unsigned most_threads = 32;          // each needs some 3 MB, and one at a time reads objects or writes
constexpr std::size_t most_queued = 256;       // enough to keep the others busy while the next object is read
constexpr std::size_t jobs_for_a_thread = 4;   // about a millisecond, which repays starting one
constexpr std::size_t texts_for_a_thread = 4;  // how far the others may run ahead of a slow job

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

// Whoever finishes the oldest job writes its text, which is still in that core's cache, and any that waited behind it.
class Pipeline::Workers {
 public:
  Workers(Sink& sink, unsigned threads)
      : sink_(sink), wanted_(threads - 1), most_texts_(texts_for_a_thread * threads) {}

  ~Workers() {
    {
      const Lock lock(mutex_);
      stopped_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  void add(Job job, Caches& caches) {
    Lock lock(mutex_);
    tasks_.push_back({std::move(job)});
    call_for_help();
    work_until(lock, caches, [&] { return tasks_.size() <= most_queued; });
    pass_on_failure(lock);
  }

  void add_errand(Errand errand) {
    const Lock lock(mutex_);
    errands_.push_back(std::move(errand));
    ++unfinished_errands_;
    call_for_help();
  }

  void finish_errands(Caches& caches) {
    Lock lock(mutex_);
    work_until(lock, caches, [&] { return unfinished_errands_ == 0; });
    pass_on_failure(lock);
  }

  void finish(TextBuffer& direct, Caches& caches) {
    Lock lock(mutex_);
    if (threads_.empty() && started_ == 0 && !stopped_) {
      for (const Task& task : std::exchange(tasks_, {})) task.job(direct, caches);
      direct.flush();
    }
    work_until(lock, caches, [&] { return tasks_.empty(); });
    pass_on_failure(lock);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Task {
    Job job;
    TextBuffer text;
    bool done = false;
  };

  // The caller is about to unwind, and running jobs may use what it holds.
  void pass_on_failure(Lock& lock) {
    if (!failure_) return;
    changed_.wait(lock, [&] { return busy_ == 0; });
    std::rethrow_exception(failure_);
  }

  void call_for_help() {
    const std::size_t waiting = tasks_.size() + errands_.size();
    if (threads_.size() < wanted_ && waiting > jobs_for_a_thread * (threads_.size() + 1)) start_thread();
    changed_.notify_one();
  }

  void start_thread() {
    try {
      threads_.emplace_back([this] {
        Caches caches;
        Lock lock(mutex_);
        work_until(lock, caches, [] { return false; });
      });
    } catch (const std::system_error&) {
      wanted_ = threads_.size();  // the threads that there are can do it all
    }
  }

  template <typename Condition>
  void work_until(Lock& lock, Caches& caches, Condition condition) {
    while (!stopped_ && !condition()) {
      if (errands_.empty() && started_ == std::min(tasks_.size(), most_texts_)) {
        changed_.wait(lock);
        continue;
      }
      ++busy_;
      try {
        errands_.empty() ? run_job(lock, caches) : run_errand(lock, caches);
      } catch (...) {
        if (!lock.owns_lock()) lock.lock();
        if (!failure_) failure_ = std::current_exception();
        stopped_ = true;
      }
      --busy_;
      changed_.notify_all();
    }
  }

  void run_errand(Lock& lock, Caches& caches) {
    const Errand errand = std::move(errands_.front());
    errands_.pop_front();
    lock.unlock();
    errand(caches);
    lock.lock();
    --unfinished_errands_;
  }

  void run_job(Lock& lock, Caches& caches) {
    Task& task = tasks_[started_++];
    TextBuffer text;  // not the task's, which shares a cache line with its neighbour
    if (!spare_.empty()) {
      text = std::move(spare_.back());
      spare_.pop_back();
    }
    lock.unlock();
    std::exchange(task.job, nullptr)(text, caches);
    lock.lock();
    task.text = std::move(text);
    task.done = true;
    write_finished(lock);
  }

  void write_finished(Lock& lock) {
    if (std::exchange(writing_, true)) return;
    while (!stopped_ && !tasks_.empty() && tasks_.front().done) {
      TextBuffer text = std::move(tasks_.front().text);
      if (!text.text().empty()) {
        lock.unlock();
        sink_.write(bytes_of(text.text()));
        lock.lock();
      }
      text.clear();
      spare_.push_back(std::move(text));
      tasks_.pop_front();
      --started_;
    }
    writing_ = false;
  }

  Sink& sink_;
  std::size_t wanted_;
  std::size_t most_texts_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;      // those not written yet
  std::size_t started_ = 0;     // of those
  std::deque<Errand> errands_;  // those not started yet
  std::size_t unfinished_errands_ = 0;
  std::vector<TextBuffer> spare_;
  unsigned busy_ = 0;  // threads that are running a job or writing
  bool writing_ = false;
  bool stopped_ = false;
  std::exception_ptr failure_;
  std::vector<std::thread> threads_;
};

Pipeline::Pipeline(Sink& sink, unsigned threads) : direct_(sink) {
  threads = std::min(threads == 0 ? usable_cores() : threads, most_threads);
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
  guarded([&] { workers_ ? workers_->add(std::move(job), caches_) : job(direct_, caches_); });
}

void Pipeline::finish() {
  guarded([&] { workers_ ? workers_->finish(direct_, caches_) : direct_.flush(); });
}

void Pipeline::add_errand(Errand errand) {
  workers_ ? workers_->add_errand(std::move(errand)) : guarded([&] { errand(caches_); });
}

void Pipeline::finish_errands() {
  if (workers_) guarded([&] { workers_->finish_errands(caches_); });
}

void Pipeline::add_text(std::string text) {
  if (!text.empty()) add([text = std::move(text)](TextBuffer& out, Caches&) { out.append(text); });
}

bool Pipeline::is_parallel() const { return workers_ != nullptr; }
bool Pipeline::has_failed() const { return failed_; }

}  // namespace wavesmith::core
