// Reads a list with an entry on each line, which may have a number beside it, as lists of hot words do.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace morphlm {

// `line` is 0 if the whole list is to blame.
struct ListFault : std::invalid_argument {
  ListFault(size_t line, const std::string& reason)
      : invalid_argument(line ? "line " + std::to_string(line) + ": " + reason : reason) {}
};

struct ListEntry {
  size_t line = 0;
  std::string_view text, number = {};  // as they are written
};

struct EntryList {
  std::vector<ListEntry> entries;
  ListEntry header;  // its line is 0 if there is none
};

// Blank lines, comments and a header are skipped. One of the `separators` may part the entries from numbers.
EntryList read_entries(std::string_view list, std::string_view separators);

// The same for `adapt --words`, where a space is a separator too. The words come without their quotes.
EntryList read_words(std::string_view list);

// The entry, and the number after a tab or a colon if there is one. `10:30` has none.
ListEntry split_weight(std::string_view line);

// The first entry with several cells. An odd entry may hold a comma, so there is none unless most have them.
std::optional<ListEntry> row_of_table(const std::vector<ListEntry>& entries, std::string_view separators);

// Whether the fields differ, and each is a usual name for a column, such as `word`, `src_lang` or `English`.
bool names_columns(const std::vector<std::string>& fields);

// The ASCII character for a full-width one, as Chinese and Japanese keyboards type digits.
inline uint32_t narrowed(uint32_t code) { return code >= 0xFF01 && code <= 0xFF5E ? code - 0xFEE0 : code; }

// Without Unicode's white space at its ends.
std::string_view stripped(std::string_view text);
std::string_view unquoted(std::string_view text);

}  // namespace morphlm
