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

void* map_file(int descriptor, size_t size) {
  int flags = MAP_SHARED;
#ifdef MAP_POPULATE
  flags |= MAP_POPULATE;  // a model's checksums read every page anyway
#endif
  return mmap(nullptr, size, PROT_READ, flags, descriptor, 0);
}

void* new_pages(size_t size) {
  void* const pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (pages != MAP_FAILED) prefer_huge_pages(pages, size);
  return pages;
}

void read_into(char* pages, size_t size, int descriptor, const std::string& path) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = read(descriptor, pages + done, std::min(size - done, kMostBytesARead));
    if (count == 0) throw FileError(path + ": changed while it was being read. Try again.");
    if (count < 0 && errno != EINTR) throw FileError(path + ": cannot be read: " + std::strerror(errno));
    if (count > 0) done += count;
  }
  mprotect(pages, size, PROT_READ);
}

}  // namespace

Mapping::Mapping(const std::string& path) {
  const Opened file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status;
  if (file.descriptor < 0 || fstat(file.descriptor, &status) != 0) throw FileError(path + ": " + std::strerror(errno));
  if (!S_ISREG(status.st_mode)) throw FileError(path + ": is not a regular file");
  const size_t size = status.st_size;
  if (!size) throw FileError(path + ": is empty");
  const bool mapped = maps_files();
  void* const address = mapped ? map_file(file.descriptor, size) : new_pages(size);
  if (address == MAP_FAILED) throw FileError(path + ": cannot be loaded: " + std::strerror(errno));
  pages_ = {static_cast<char*>(address), Unmap{size}};
  if (!mapped) read_into(pages_.get(), size, file.descriptor, path);
}

}  // namespace morphlm
