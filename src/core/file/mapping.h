// A whole file in read-only memory.
//
// It is read into pages of the process's own, so nothing that happens to the file later can change it, and a forked
// child shares those pages. Under MORPHLM_MAP=1 the file itself is mapped, so that all processes share it.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "core/file/pages.h"

namespace morphlm {

// what() is one line for the user, and starts with the path.
struct FileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Mapping {
 public:
  explicit Mapping(const std::string& path);  // throws FileError

  std::string_view bytes() const { return {pages_.get(), pages_.get_deleter().size}; }

 private:
  Pages pages_{nullptr, Unmap{0}};
};

}  // namespace morphlm
