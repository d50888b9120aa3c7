// What the library gives core/engine/open.h: gzip if it was built with zlib, and Unicode by ICU. It refuses, by name,
// what only Python can reach.
#pragma once

#include <cstdio>
#include <memory>

#include "core/engine/host.h"

namespace morphlm {

class LibraryHost : public Host {
 public:
  SharedModel provide(const std::string& name, std::string_view kind, bool is_component) override;
  void open_file(const std::string& path) override;
  std::string read(size_t size) override;
  void warn(const std::string& line) override { std::fprintf(stderr, "warning: morphlm: %s\n", line.c_str()); }
  bool can_inflate() const override;
  std::string inflate(std::string_view stream, size_t most) override;
  std::string clean(std::string_view word) override;
  std::string language_code(const std::string& name) override;

 private:
  [[noreturn]] void refuse(const std::string& reason) const { throw FileError(path_ + ": " + reason); }
  size_t read_into(std::string& bytes);

  std::string path_;
  std::shared_ptr<void> file_;  // zlib's, or else the C library's
  bool is_at_start_ = false;
};

}  // namespace morphlm
