#pragma once

#include <array>
#include <functional>
#include <utility>

#include "common/os/worker_pool.h"

namespace gpuvet {

// Lets a second thread use full batches, in order, while this one fills the next. A single batch needs no thread.
template <typename Batch>
class Relay {
 public:
  explicit Relay(std::function<void(Batch&)> use) : use_(std::move(use)) {}

  // The one to fill. It may still hold what an earlier turn left in it.
  Batch& batch() { return batches_[turn_ % batches_.size()]; }

  void pass_on() {
    helper_.submit([this, &full = batch()] { use_(full); });
    ++turn_;
  }

  // Uses the last batch.
  void finish() {
    helper_.finish();
    use_(batch());
  }

 private:
  std::function<void(Batch&)> use_;
  // Those that wait, one in use, and one being filled.
  std::array<Batch, WorkerPool::kQueueLimit + 2> batches_{};
  std::size_t turn_ = 0;
  WorkerPool helper_{1};
};

}  // namespace gpuvet
