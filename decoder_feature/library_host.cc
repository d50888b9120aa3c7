#include "library_host.h"

#include <cerrno>
#include <cstring>

#ifdef MORPHLM_ZLIB
#include <zlib.h>
#endif

#include "core/engine/utf8.h"
#include "unicode.h"

namespace morphlm {

constexpr std::pair<std::string_view, const char*> kOtherCompressions[] = {
    {"\xFD" "7zXZ", "xz"}, {"BZh", "bzip2"}, {"\x28\xB5\x2F\xFD", "zstd"}};

SharedModel LibraryHost::provide(const std::string& name, std::string_view kind, bool) {
  if (kind == kAddress) {
    throw FileError(name + ": is a served component, and a plug-in mixes only files. Use a copy from `morphlm pull`, or run "
                           "`morphlm serve` on the mixture and give its address.");
  }
  if (kind == kKenlmBinary) {
    refuse("is a KenLM binary, which a plug-in does not read. Give the ARPA file that it was built from, or run "
           "`morphlm serve` and give its address.");
  }
  return nullptr;
}

std::string LibraryHost::read(size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(read_into(bytes));
  if (!is_at_start_) return bytes;
  is_at_start_ = false;
  if (starts_with(bytes, "\x1F\x8B")) {
    refuse("is compressed, and this plug-in was built without zlib. Decompress it, or install zlib's headers and run "
           "`morphlm plugin` again.");
  }
  for (const auto& [magic, name] : kOtherCompressions) {
    if (!starts_with(bytes, magic)) continue;
    refuse(std::string("is compressed with ") + name + ", which a plug-in does not read. Decompress it first.");
  }
  return bytes;
}

std::string LibraryHost::clean(std::string_view word) {
  TextSettings cleaning;
  cleaning.revision = TextSettings::kNewestRevision;
  return respell(word, cleaning);
}

std::string LibraryHost::language_code(const std::string& name) { return code_of_language(name); }

#ifdef MORPHLM_ZLIB

void LibraryHost::open_file(const std::string& path) {
  path_ = path;
  const gzFile file = gzopen(path.c_str(), "rbe");
  if (!file) refuse(std::strerror(errno));
  gzbuffer(file, 1 << 17);
  file_ = {file, gzclose};
  is_at_start_ = true;
}

size_t LibraryHost::read_into(std::string& bytes) {
  const gzFile file = static_cast<gzFile>(file_.get());
  const int count = gzread(file, bytes.data(), bytes.size());
  int error;
  gzerror(file, &error);
  if (error == Z_OK) return count;
  if (error == Z_ERRNO) refuse(std::strerror(errno));
  refuse(std::string("the compressed data is ") + (error == Z_BUF_ERROR ? "cut short" : "damaged") + ". Copy it again.");
}

bool LibraryHost::can_inflate() const { return true; }

std::string LibraryHost::inflate(std::string_view stream, size_t most) {
  std::string bytes(most, '\0');
  uLongf size = most;
  const auto* const source = reinterpret_cast<const Bytef*>(stream.data());
  const int status = uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size, source, stream.size());
  return status == Z_OK ? bytes.substr(0, size) : "";
}

#else

void LibraryHost::open_file(const std::string& path) {
  path_ = path;
  std::FILE* const file = std::fopen(path.c_str(), "rbe");
  if (!file) refuse(std::strerror(errno));
  file_ = {file, std::fclose};
  is_at_start_ = true;
}

size_t LibraryHost::read_into(std::string& bytes) {
  std::FILE* const file = static_cast<std::FILE*>(file_.get());
  const size_t count = std::fread(bytes.data(), 1, bytes.size(), file);
  if (std::ferror(file)) refuse(std::strerror(errno));
  return count;
}

bool LibraryHost::can_inflate() const { return false; }

std::string LibraryHost::inflate(std::string_view, size_t) {
  throw FileError("a plug-in that was built without zlib cannot check that these models have the same pieces. Install zlib's "
                  "headers and run `morphlm plugin` again.");
}

#endif

}  // namespace morphlm
