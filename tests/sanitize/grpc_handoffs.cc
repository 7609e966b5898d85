// Tells ThreadSanitizer where the distribution's gRPC hands a call from one thread to another.
// Suppressing the reports instead would also hide every race in a handler. These definitions come
// before the libraries' own, and pass each call on.

#include <absl/cleanup/cleanup.h>
#include <absl/synchronization/mutex.h>
#include <dlfcn.h>
#include <grpc/grpc.h>
#include <sanitizer/tsan_interface.h>

#include <array>
#include <bit>

namespace {

template <class Function>
Function* library_own(Function* ours) {
  Dl_info symbol{};
  dladdr(reinterpret_cast<void*>(ours), &symbol);
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, symbol.dli_sname));
}

// In the Itanium ABI, a pointer to a plain method begins with its function's address.
template <class Result, class Class, class... Arguments>
auto* library_own(Result (Class::*ours)(Arguments...)) {
  return library_own(std::bit_cast<std::array<Result (*)(Class*, Arguments...), 2>>(ours)[0]);
}

template <class Wait>
auto while_unlocked(absl::Mutex* mutex, Wait wait) {
  __tsan_release(mutex);
  const absl::Cleanup locked_again = [mutex] { __tsan_acquire(mutex); };
  return wait();
}

}  // namespace

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag,
                                      void* reserved) {
  static const auto own = library_own(&grpc_call_start_batch);
  if (tag != nullptr) __tsan_release(tag);
  return own(call, ops, nops, tag, reserved);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq, gpr_timespec deadline,
                                      void* reserved) {
  static const auto own = library_own(&grpc_completion_queue_next);
  const grpc_event event = own(cq, deadline, reserved);
  if (event.type == GRPC_OP_COMPLETE && event.tag != nullptr) __tsan_acquire(event.tag);
  return event;
}

void absl::Mutex::Lock() {
  static const auto own = library_own(&Mutex::Lock);
  own(this);
  __tsan_acquire(this);
}

void absl::Mutex::Unlock() {
  static const auto own = library_own(&Mutex::Unlock);
  __tsan_release(this);
  own(this);
}

void absl::CondVar::Wait(Mutex* mu) {
  static const auto own = library_own(&CondVar::Wait);
  while_unlocked(mu, [&] { own(this, mu); });
}

bool absl::CondVar::WaitWithDeadline(Mutex* mu, Time deadline) {
  static const auto own = library_own(&CondVar::WaitWithDeadline);
  return while_unlocked(mu, [&] { return own(this, mu, deadline); });
}

bool absl::CondVar::WaitWithTimeout(Mutex* mu, Duration timeout) {
  static const auto own = library_own(&CondVar::WaitWithTimeout);
  return while_unlocked(mu, [&] { return own(this, mu, timeout); });
}
