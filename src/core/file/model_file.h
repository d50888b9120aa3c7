// The container of a .mlm file: named, checksummed sections in one block of read-only memory. See docs/formats.md.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/file/mapping.h"

namespace morphlm {

using Sections = std::vector<std::pair<std::string, std::string_view>>;

class ModelFile {
 public:
  static constexpr uint32_t kPlainVersion = 2, kPackedVersion = 3, kVersion = 4;
  static constexpr const char* kPacked = "packed.words";  // the section that marks a packed file
  static constexpr size_t kAlignment = 64;

  // Loads the file and verifies its header and every checksum. Throws FileError.
  explicit ModelFile(std::string path);

  // What precedes `sections` in a file. The header and each section are to be padded with zeros to kAlignment.
  static std::string header(const Sections& sections);

  std::string_view bytes() const { return mapping_.bytes(); }
  bool has(const std::string& name) const { return sections_.count(name); }
  const std::map<std::string, std::string_view>& sections() const { return sections_; }
  std::string_view section(const std::string& name) const;

  // A section that must hold exactly `count` values.
  template <class T>
  const T* array(const std::string& name, size_t count) const {
    const std::string_view found = section(name);
    if (found.size() != count * sizeof(T)) damaged("section '" + name + "' has the wrong size");
    return reinterpret_cast<const T*>(found.data());
  }

  // How many values a section holds; 0 if there is none.
  template <class T>
  size_t count(const std::string& name) const {
    return has(name) ? section(name).size() / sizeof(T) : 0;
  }

  // Adds a section of so many zeros, in memory, for the caller to fill in.
  template <class T>
  T* add(const std::string& name, size_t count) {
    added_.emplace_back(count * sizeof(T) / kAlignment + 1);
    char* const bytes = reinterpret_cast<char*>(added_.back().data());
    sections_[name] = {bytes, count * sizeof(T)};
    return reinterpret_cast<T*>(bytes);
  }

  // Differs between any two files whose contents differ.
  uint64_t fingerprint() const { return fingerprint_; }

  [[noreturn]] void damaged(const std::string& reason) const;

  // Checksums catch accidents. This keeps a file that was written wrongly from leading the scorer out of bounds.
  void check_references(bool sound) const {
    if (!sound) damaged("its tables contradict each other");
  }

 private:
  struct alignas(kAlignment) Line {
    char bytes[kAlignment];
  };

  [[noreturn]] void fail(const std::string& reason) const;

  std::string path_;
  Mapping mapping_;
  uint64_t fingerprint_ = 0;
  std::map<std::string, std::string_view> sections_;
  std::vector<std::vector<Line>> added_;
};

}  // namespace morphlm
