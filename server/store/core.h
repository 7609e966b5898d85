#pragma once

#include <exception>
#include <functional>
#include <random>

#include "server/base/context.h"
#include "server/store/committer.h"

namespace chirpgrid::server {

// A context with the real clock, and random numbers that nobody can predict.
Context live_context(sqlite::Database& db, const Policy& policy);

// Runs the server's changes to the database one after another, each with the live context.
class Core {
 public:
  using Step = std::function<void(const Context&, store::UploadSpool&)>;
  using Done = std::function<void(const std::exception_ptr&)>;

  Core(const store::DataFolder& folder, const Policy& policy)
      : policy_(policy), committer_(folder) {}

  // For any thread. `done` is as in Committer::Job.
  void submit(Step step, Done done);

  [[nodiscard]] const Policy& policy() const { return policy_; }
  store::Committer& committer() { return committer_; }

 private:
  Policy policy_;
  store::Committer committer_;
};

// The exception's message. `failure` must not be null.
std::string describe_failure(const std::exception_ptr& failure);

}  // namespace chirpgrid::server
