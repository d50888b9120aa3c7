// Hands calls from one thread to others, in order.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

namespace morphlm {

class Call;

class Queue {
 public:
  void push(Call* call) {
    std::unique_lock lock(mutex_);
    calls_.push_back(call);
    lock.unlock();
    changed_.notify_one();
  }

  // Waits for a call. Null once the queue is closed.
  Call* pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closed_ || !calls_.empty(); });
    if (calls_.empty()) return nullptr;
    Call* const call = calls_.front();
    calls_.pop_front();
    return call;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Call*> calls_;
  bool closed_ = false;
};

}  // namespace morphlm
