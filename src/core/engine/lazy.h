// A value that is made when it is first wanted. No thread waits while another makes it.
#pragma once

#include <pthread.h>

#include <memory>
#include <mutex>

namespace morphlm {

// Held only to copy a pointer. `fork` takes it too, or a child could inherit it from a thread that the child lacks.
inline std::mutex lazy_mutex;
inline const int lazy_fork_handlers =
    pthread_atfork([] { lazy_mutex.lock(); }, [] { lazy_mutex.unlock(); }, [] { lazy_mutex.unlock(); });

template <class T>
class Lazy {
 public:
  // The value, made anew unless it `suits`. Threads that make it at once all get the one that was stored first.
  template <class Make, class Suits>
  std::shared_ptr<const T> get(Make make, Suits suits) const {
    std::unique_lock lock(lazy_mutex);
    const std::shared_ptr<const T> known = value_;
    lock.unlock();
    if (known && suits(*known)) return known;
    const std::shared_ptr<const T> made = make();
    lock.lock();
    if (!value_ || !suits(*value_)) value_ = made;
    return value_;
  }

  template <class Make>
  std::shared_ptr<const T> get(Make make) const {
    return get(make, [](const T&) { return true; });
  }

 private:
  mutable std::shared_ptr<const T> value_;
};

}  // namespace morphlm
