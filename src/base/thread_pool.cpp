#include "base/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <system_error>
#include <utility>

namespace wavesmith::core {

unsigned thread_count(unsigned asked) {
  if (asked != 0) return asked;
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t index)>& body) {
  parallel_for(count, threads, [&](std::size_t index, unsigned) { body(index); });
}

void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t index, unsigned worker)>& body) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::size_t first_failed = count;
  std::exception_ptr failure;
  const auto take_turns = [&](unsigned worker) {
    for (std::size_t i = next++; i < count; i = next++) {
      try {
        body(i, worker);
      } catch (...) {
        const std::scoped_lock lock(mutex);
        if (i > first_failed) continue;
        first_failed = i;
        failure = std::current_exception();
      }
    }
  };
  if (const auto wanted = unsigned(std::min<std::size_t>(thread_count(threads), count)); wanted > 1) {
    ThreadPool pool(wanted);
    for (unsigned i = 0; i < wanted; ++i) pool.add(take_turns);
    pool.finish();
  } else {
    take_turns(0);
  }
  if (failure) std::rethrow_exception(failure);
}

ThreadPool::ThreadPool(unsigned threads, std::size_t tasks_for_a_thread)
    : most_helpers_(thread_count(threads) - 1), tasks_for_a_thread_(tasks_for_a_thread) {}

ThreadPool::~ThreadPool() {
  {
    const Lock lock(mutex_);
    stopped_ = true;
  }
  changed_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::add(Task task, bool urgent) {
  const Lock lock(mutex_);
  if (stopped_) return;
  (urgent ? urgent_ : tasks_).push_back(std::move(task));
  if (helpers_.size() < most_helpers_ && unfinished() > tasks_for_a_thread_ * (helpers_.size() + 1)) start_thread();
  changed_.notify_one();
}

void ThreadPool::work_until(const std::function<bool()>& done) {
  Lock lock(mutex_);
  work(lock, 0, done);
  if (!failure_) return;
  // The owner is about to unwind, and running tasks may use what it holds.
  changed_.wait(lock, [&] { return running_ == 0; });
  std::rethrow_exception(failure_);
}

void ThreadPool::finish() {
  work_until([this] { return unfinished() == 0; });
}

void ThreadPool::start_thread() {
  try {
    helpers_.emplace_back([this, worker = unsigned(helpers_.size() + 1)] {
      Lock lock(mutex_);
      work(lock, worker, [] { return false; });
    });
  } catch (const std::system_error&) {
    most_helpers_ = helpers_.size();  // the threads that there are can do it all
  }
}

void ThreadPool::work(Lock& lock, unsigned worker, const std::function<bool()>& done) {
  while (!stopped_ && !done()) {
    std::deque<Task>& queue = urgent_.empty() ? tasks_ : urgent_;
    if (queue.empty()) {
      changed_.wait(lock);
      continue;
    }
    Task task = std::move(queue.front());
    queue.pop_front();
    ++running_;
    lock.unlock();
    std::exception_ptr thrown;
    try {
      std::exchange(task, nullptr)(worker);
    } catch (...) {
      thrown = std::current_exception();
    }
    lock.lock();
    if (thrown && !failure_) {
      failure_ = std::move(thrown);
      stopped_ = true;
    }
    --running_;
    changed_.notify_all();
  }
}

}  // namespace wavesmith::core
