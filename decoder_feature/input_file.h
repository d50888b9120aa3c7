// The bytes of a file or pipe, in order. With zlib, gzip is decompressed.
#pragma once

#include <string>

struct gzFile_s;

namespace morphlm {

// Every failure is a FileError.
class InputFile {
 public:
  explicit InputFile(std::string path);
  InputFile(const InputFile&) = delete;
  ~InputFile();

  // Appends `size` bytes, or all that are left. Returns whether there were any.
  bool read(size_t size, std::string& out);

  bool is_pipe() const { return is_pipe_; }
  bool is_compressed() const;

 private:
  [[noreturn]] void fail(const std::string& reason) const;
  size_t read_some(char* out, size_t size);

  const std::string path_;
  bool is_pipe_ = false;
  int descriptor_ = -1;
  gzFile_s* gzip_ = nullptr;  // which then owns the descriptor
};

}  // namespace morphlm
