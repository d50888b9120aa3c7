// A value that is made when it is first wanted. No thread waits for another, so a fork cannot leave it locked for long.
#pragma once

#include <memory>

namespace morphlm {

template <class T>
class Lazy {
 public:
  // The value, made anew unless it `suits`. Threads that make it at once all get the one that was stored first.
  template <class Make, class Suits>
  std::shared_ptr<const T> get(Make make, Suits suits) const {
    std::shared_ptr<const T> known = std::atomic_load(&value_);
    if (known && suits(*known)) return known;
    const std::shared_ptr<const T> made = make();
    const bool is_first = std::atomic_compare_exchange_strong(&value_, &known, made);
    return is_first || !suits(*known) ? made : known;
  }

  template <class Make>
  std::shared_ptr<const T> get(Make make) const {
    return get(make, [](const T&) { return true; });
  }

 private:
  mutable std::shared_ptr<const T> value_;
};

}  // namespace morphlm
