// The one way to run work on several threads. Everywhere, 0 threads means one for each core.
//
//   parallel_for(kernels.size(), threads, [&](std::size_t i) { findings[i] = check(kernels[i]); });
//
// A pool lives as long as one call of the library. Its owner works too, as worker 0, and the other threads start only
// once there is enough for them to do, so a small job starts none.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace wavesmith::core {

/// `asked`, or for 0 the number of cores that this process may use.
unsigned thread_count(unsigned asked);

/// Calls `body(i)` for each i below `count`. If some throw, the exception of the lowest i is thrown at the end.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t index)>& body);

/// The same, for a body that keeps state for each thread. `worker` is below `thread_count(threads)`.
void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t index, unsigned worker)>& body);

class ThreadPool {
 public:
  /// No two tasks run at once with the same `worker`, which is below `thread_count(threads)`.
  using Task = std::function<void(unsigned worker)>;

  /// Another thread starts whenever there are more than `tasks_for_a_thread` unfinished tasks for each.
  explicit ThreadPool(unsigned threads, std::size_t tasks_for_a_thread = 1);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  /// Drops the tasks that have not started, and waits for those that have.
  ~ThreadPool();

  /// Tasks start in the order in which they were added, the urgent ones first. A task may add others.
  void add(Task task, bool urgent = false);

  /// The owner runs tasks until `done()`, which is asked again whenever a task ends, and must not use the pool.
  /// Once a task has thrown, no other starts, and this throws the same when none is running any more.
  void work_until(const std::function<bool()>& done);
  /// Until every task has ended.
  void finish();

  [[nodiscard]] bool is_stopped() const { return stopped_; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  void work(Lock& lock, unsigned worker, const std::function<bool()>& done);
  void start_thread();
  [[nodiscard]] std::size_t unfinished() const { return urgent_.size() + tasks_.size() + running_; }

  std::size_t most_helpers_;
  std::size_t tasks_for_a_thread_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> urgent_, tasks_;
  std::size_t running_ = 0;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr failure_;
  std::vector<std::thread> helpers_;
};

}  // namespace wavesmith::core
