#include "core/file/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace morphlm {
namespace {

constexpr size_t kMostBytesARead = 1 << 30;  // macOS refuses 2 GiB

struct Opened {
  int descriptor;
  ~Opened() { close(descriptor); }
};

bool maps_files() {
  const char* const setting = std::getenv("MORPHLM_MAP");
  return setting && std::string_view(setting) == "1";
}

Pages map_file(int descriptor, size_t size, const std::string& path) {
  int flags = MAP_SHARED;
#ifdef MAP_POPULATE
  flags |= MAP_POPULATE;  // a model's checksums read every page anyway
#endif
  void* const address = mmap(nullptr, size, PROT_READ, flags, descriptor, 0);
  if (address == MAP_FAILED) throw FileError(path + ": cannot be loaded: " + std::strerror(errno));
  return {static_cast<char*>(address), Unmap{size}};
}

Pages read_file(int descriptor, size_t size, const std::string& path) try {
  Pages pages = zeroed_pages(size);
  for (size_t done = 0; done < size;) {
    const ssize_t count = read(descriptor, pages.get() + done, std::min(size - done, kMostBytesARead));
    if (count == 0) throw FileError(path + ": changed while it was being read. Try again.");
    if (count < 0 && errno != EINTR) throw FileError(path + ": cannot be read: " + std::strerror(errno));
    if (count > 0) done += count;
  }
  mprotect(pages.get(), size, PROT_READ);
  return pages;
} catch (const std::bad_alloc&) {
  throw FileError(path + ": cannot be loaded: " + std::strerror(ENOMEM));
}

}  // namespace

Mapping::Mapping(const std::string& path) {
  const Opened file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status;
  if (file.descriptor < 0 || fstat(file.descriptor, &status) != 0) throw FileError(path + ": " + std::strerror(errno));
  if (!S_ISREG(status.st_mode)) throw FileError(path + ": is not a regular file");
  const size_t size = status.st_size;
  if (!size) throw FileError(path + ": is empty");
  pages_ = maps_files() ? map_file(file.descriptor, size, path) : read_file(file.descriptor, size, path);
}

}  // namespace morphlm
