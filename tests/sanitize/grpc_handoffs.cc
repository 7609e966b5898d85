// Tells ThreadSanitizer where the distribution's gRPC hands a call from one thread to another.
// Suppressing the reports instead would also hide every race in a handler. These definitions come
// before the library's own, and pass each call on.

#include <dlfcn.h>
#include <grpc/grpc.h>
#include <grpc/support/sync.h>
#include <sanitizer/tsan_interface.h>

#define LIBRARY_OWN(function) \
  static const auto own = reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag,
                                      void* reserved) {
  LIBRARY_OWN(grpc_call_start_batch);
  if (tag != nullptr) __tsan_release(tag);
  return own(call, ops, nops, tag, reserved);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq, gpr_timespec deadline,
                                      void* reserved) {
  LIBRARY_OWN(grpc_completion_queue_next);
  const grpc_event event = own(cq, deadline, reserved);
  if (event.type == GRPC_OP_COMPLETE && event.tag != nullptr) __tsan_acquire(event.tag);
  return event;
}

void gpr_mu_lock(gpr_mu* mu) {
  LIBRARY_OWN(gpr_mu_lock);
  own(mu);
  __tsan_acquire(mu);
}

void gpr_mu_unlock(gpr_mu* mu) {
  LIBRARY_OWN(gpr_mu_unlock);
  __tsan_release(mu);
  own(mu);
}

int gpr_cv_wait(gpr_cv* cv, gpr_mu* mu, gpr_timespec abs_deadline) {
  LIBRARY_OWN(gpr_cv_wait);
  __tsan_release(mu);
  const int timed_out = own(cv, mu, abs_deadline);
  __tsan_acquire(mu);
  return timed_out;
}
