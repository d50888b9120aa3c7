// Mapped files that keep their contents even if the file is written over, as by `cp`.
//
// On Linux a lease makes a writer wait, and tells us by SIGURG. The handler then moves a private copy to the address of
// the mapping, and lets the writer go on. So processes share the pages until then, and readers check nothing. Where no
// lease is to be had (another user's file, most network file systems, macOS), the copy is made at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace morphlm {

// what() is one line for the user, and starts with the path.
struct FileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Guards a read-only mapping of the start of a file, which must outlive it. It also holds in a forked child.
class MappingGuard {
 public:
  // Does not keep `descriptor`. Without `or_copy`, a file that cannot be leased is left unguarded. Throws FileError.
  MappingGuard(const std::string& path, int descriptor, void* address, size_t size, bool or_copy = true);
  MappingGuard(const MappingGuard&) = delete;
  ~MappingGuard();

 private:
  friend class Leases;

  bool copy_from(int descriptor) const;

  const std::string last_words_;  // made beforehand, as a signal handler cannot allocate
  char* const address_;
  const size_t size_;
  uint64_t head_ = 0;  // a checksum of the first bytes, where a model has its sizes and checksums
  int lease_ = -1;
  MappingGuard* next_ = nullptr;
};

// A whole file.
class Mapping {
 public:
  explicit Mapping(const std::string& path);  // throws FileError

  std::string_view bytes() const { return {pages_.get(), pages_.get_deleter().size}; }

 private:
  struct Unmap {
    size_t size;
    void operator()(char* address) const;
  };

  std::unique_ptr<char, Unmap> pages_{nullptr, Unmap{0}};
  std::unique_ptr<MappingGuard> guard_;
};

}  // namespace morphlm
