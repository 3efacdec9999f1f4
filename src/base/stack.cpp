#include "base/stack.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdint>
#include <exception>
#include <system_error>

namespace wavesmith::core {
namespace {

// The default limits need up to 1 MB.
constexpr std::size_t ample = std::size_t{4} << 20;

std::size_t stack_left() {
  // The main thread's bounds would have to be read from /proc.
  if (rlimit limit{}; gettid() == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0) return limit.rlim_cur;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  const std::size_t left = std::uintptr_t(__builtin_frame_address(0)) - std::uintptr_t(lowest);
  return left <= size ? left : 0;  // a fiber runs on a stack that its thread does not know
}

struct Call {
  const std::function<void()>& work;
  std::exception_ptr failure;
};

void* make_call(void* context) {
  Call& call = *static_cast<Call*>(context);
  try {
    call.work();
  } catch (...) {
    call.failure = std::current_exception();
  }
  return nullptr;
}

}  // namespace

void with_ample_stack(const std::function<void()>& work) {
  if (stack_left() >= ample) return work();
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 2 * ample);
  Call call{work};
  pthread_t thread{};
  const int refusal = pthread_create(&thread, &attributes, make_call, &call);
  pthread_attr_destroy(&attributes);
  if (refusal != 0) throw std::system_error(refusal, std::generic_category(), "no thread can be started");
  pthread_join(thread, nullptr);
  if (call.failure) std::rethrow_exception(call.failure);
}

}  // namespace wavesmith::core
