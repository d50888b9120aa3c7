#include "input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <new>
#include <utility>

#ifdef MORPHLM_ZLIB
#include <zlib.h>
#endif

#include "core/file/mapping.h"

namespace morphlm {

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  struct stat status;
  if (stat(path_.c_str(), &status)) fail(std::strerror(errno));
  is_pipe_ = S_ISFIFO(status.st_mode);
  if (!is_pipe_ && !S_ISREG(status.st_mode)) fail("is not a regular file");
  if ((descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC)) < 0) fail(std::strerror(errno));
#ifdef MORPHLM_ZLIB
  if (!(gzip_ = gzdopen(descriptor_, "rb"))) {
    close(descriptor_);
    throw std::bad_alloc();
  }
  gzbuffer(gzip_, 1 << 17);
#endif
}

#ifdef MORPHLM_ZLIB

InputFile::~InputFile() { gzclose(gzip_); }

bool InputFile::is_compressed() const { return !gzdirect(gzip_); }

size_t InputFile::read_some(char* out, size_t size) {
  const int count = gzread(gzip_, out, size);
  if (count > 0) return count;
  int error;
  gzerror(gzip_, &error);
  if (error == Z_OK) return 0;
  if (error == Z_ERRNO) fail(std::strerror(errno));
  fail(std::string("the compressed data is ") + (error == Z_BUF_ERROR ? "cut short" : "damaged") + ". Copy it again.");
}

#else

InputFile::~InputFile() { close(descriptor_); }

bool InputFile::is_compressed() const { return false; }

size_t InputFile::read_some(char* out, size_t size) {
  for (;;) {
    if (const ssize_t count = ::read(descriptor_, out, size); count >= 0) return count;
    if (errno != EINTR) fail(std::strerror(errno));
  }
}

#endif

bool InputFile::read(size_t size, std::string& out) {
  const size_t start = out.size();
  size_t end = start;
  out.resize(start + size);
  for (size_t count; end < out.size() && (count = read_some(&out[end], out.size() - end));) end += count;
  out.resize(end);
  return end > start;
}

void InputFile::fail(const std::string& reason) const { throw FileError(path_ + ": " + reason); }

}  // namespace morphlm
