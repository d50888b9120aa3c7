// Reads the text of an ARPA file, in pieces of any size, into a BackoffModel.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/backoff/model.h"
#include "core/file/mapping.h"

namespace morphlm {

// A fault in the file is a FileError that names the line.
class ArpaReader {
 public:
  explicit ArpaReader(std::string path);

  void feed(std::string_view bytes);
  std::unique_ptr<BackoffModel> finish();

  // Lines for the user, on what was odd but could be read.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  enum class Part { kPreamble, kCounts, kNgrams, kEnded };

  void read_line(std::string_view line);
  void read_preamble(std::string_view line);
  void read_count(std::string_view line);
  void read_heading(std::string_view line);
  void read_ngram(std::string_view line);
  float read_number(std::string_view field, const char* meaning) const;
  void add_word(std::string_view word, float log10, float backoff);
  uint32_t marker(std::string_view word, float log10, const char* consequence);
  void end_words();
  void add_ngram(const uint32_t* words, size_t count, float log10, float backoff);
  Node insert(const uint32_t* words, size_t count, const NgramSlot* numbers);
  void grow();
  void warn_once(bool& warned, const std::string& remark);
  std::string at_line(const std::string& remark) const;
  [[noreturn]] void fail(const std::string& reason) const { throw FileError(at_line(reason)); }

  const std::string path_;
  std::unique_ptr<BackoffModel> model_ = std::make_unique<BackoffModel>();
  std::vector<std::string> warnings_;
  bool has_unknown_ = false;
  bool warned_of_repeat_ = false, warned_of_sign_ = false, warned_of_encoding_ = false;

  std::string unfinished_;  // the line that the last piece ended in
  size_t line_ = 0;
  Part part_ = Part::kPreamble;
  std::vector<size_t> counts_;        // as the header has them
  size_t order_ = 0, in_section_ = 0;  // of the section being read
  size_t stored_ = 0, room_ = 0;       // n-grams in the table, and how many it can take
};

}  // namespace morphlm
