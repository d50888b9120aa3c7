// Spreads a request's work over the cores that the server's other requests leave idle.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>

namespace morphlm {

// Counts as busy, for as long as it lives, the caller's core and as many idle ones as make up to `wanted`.
class Spreading {
 public:
  Spreading(size_t cores, size_t wanted) {
    size_t busy = busy_;
    do {
      parts_ = std::max<size_t>(std::min(wanted, cores - std::min(busy, cores)), 1);
    } while (!busy_.compare_exchange_weak(busy, busy + parts_));
  }
  Spreading(const Spreading&) = delete;
  ~Spreading() { busy_ -= parts_; }

  size_t parts() const { return parts_; }

  // Calls `work` with the number of each part. The caller takes any part whose thread is slow to start.
  void run(const std::function<void(size_t)>& work) const {
    if (parts_ == 1) return work(0);
    const auto job = std::make_shared<Job>(work, parts_);
    try {
      for (size_t part = 1; part < parts_; ++part) std::thread([job] { job->take_parts(); }).detach();
    } catch (const std::system_error&) {  // the system has no more threads
    }
    job->take_parts();
    std::unique_lock lock(job->mutex);
    job->all_done.wait(lock, [&] { return job->done == parts_; });
    if (job->failure) std::rethrow_exception(job->failure);
  }

 private:
  // A thread may outlive `run`, and `work` with it, but then finds no part left.
  struct Job {
    Job(const std::function<void(size_t)>& work, size_t parts) : work(&work), parts(parts) {}

    void take_parts() {
      for (size_t part; (part = next++) < parts;) {
        std::exception_ptr error;
        try {
          (*work)(part);
        } catch (...) {
          error = std::current_exception();
        }
        const std::lock_guard lock(mutex);
        if (error) failure = error;
        if (++done == parts) all_done.notify_one();
      }
    }

    const std::function<void(size_t)>* const work;
    const size_t parts;
    std::atomic<size_t> next = 0;
    std::mutex mutex;
    std::condition_variable all_done;
    size_t done = 0;
    std::exception_ptr failure;
  };

  static inline std::atomic<size_t> busy_ = 0;
  size_t parts_;
};

}  // namespace morphlm
