#include "core/engine/terms/listed_entries.h"

#include "core/engine/letters.h"
#include "core/engine/quote.h"
#include "core/engine/utf8.h"
#include "core/engine/words.h"

namespace morphlm {
namespace {

constexpr std::string_view kSeparators = "\t:;|,= ";

// Each has a space on both sides of every word.
constexpr std::string_view kEntryNames =
    " word words token tokens term terms name names lemma lemmas entry vocab vocabulary hotword hotwords hot_word hot_words"
    " keyword keywords ";
constexpr std::string_view kWeightNames = " weight weights boost boosts strength strengths score scores ";
constexpr std::string_view kColumnNames =
    " word words token term entry lemma source src target tgt trg translation lang language from to class cluster"
    " category id label bits path count frequency freq segmentation morphs morphemes analysis"
    " arabic ar bulgarian bg chinese zh croatian hr czech cs danish da dutch nl english en estonian et finnish fi"
    " french fr german de greek el hebrew he hindi hi hungarian hu indonesian italian it japanese ja korean ko"
    " norwegian no persian fa polish pl portuguese pt romanian ro russian ru slovak sk spanish es swedish sv thai th"
    " turkish tr ukrainian uk vietnamese vi čeština deutsch español français italiano polski português русский ";

bool is_among(std::string_view names, std::string_view word) { return names.find(' ' + lowered(word) + ' ') != names.npos; }
bool contains(std::string_view text, char wanted) { return text.find(wanted) != text.npos; }
bool is_listed_digit(uint32_t code) { return narrowed(code) >= '0' && narrowed(code) <= '9'; }
bool is_alphabetic(uint32_t code) { return is_letter(code) && code != '_' && !is_listed_digit(code); }

bool has_alphabetic(std::string_view text) {
  while (!text.empty()) {
    if (is_alphabetic(take_character(text))) return true;
  }
  return false;
}

bool is_white(uint32_t code) {
  if (code < 0x80) return is_space(code);
  return code == 0x85 || code == 0xA0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 ||
         code == 0x2029 || code == 0x202F || code == 0x205F || code == 0x3000;
}

// These take what they find off the front of `text`, and say whether there was any.
bool take_one_of(std::string_view characters, std::string_view& text) {
  const bool is_there = !text.empty() && contains(characters, text[0]);
  text.remove_prefix(is_there);
  return is_there;
}

bool take_digits(std::string_view& text) {
  const size_t size = text.size();
  for (std::string_view rest = text; !rest.empty() && is_listed_digit(take_character(rest));) text = rest;
  return text.size() < size;
}

// It may have a decimal comma, and double quotes.
bool is_number(std::string_view text) {
  take_one_of("\"", text);
  take_one_of("+-", text);
  if (take_digits(text)) {
    if (take_one_of(".,", text)) take_digits(text);
  } else if (!take_one_of(".", text) || !take_digits(text)) {
    return false;
  }
  if (take_one_of("eE", text)) {
    take_one_of("+-", text);
    if (!take_digits(text)) return false;
  }
  take_one_of("\"", text);
  return text.empty();
}

std::optional<ListEntry> with_number_last(std::string_view line, char separator) {
  const size_t at = line.rfind(separator);
  if (at == line.npos) return std::nullopt;
  const ListEntry entry{0, stripped(line.substr(0, at)), stripped(line.substr(at + 1))};
  return !entry.text.empty() && is_number(entry.number) ? std::optional(entry) : std::nullopt;
}

// As `uniq -c` writes it. `2,5letý` and `10:30h` are words.
std::optional<ListEntry> with_number_first(std::string_view line, char separator) {
  const size_t at = line.find(separator);
  if (at == line.npos) return std::nullopt;
  std::string_view rest = line.substr(at + 1);
  const ListEntry entry{0, stripped(rest), line.substr(0, at)};
  const bool is_apart = is_space(separator) || !take_digits(rest);
  return is_apart && !entry.text.empty() && is_number(entry.number) ? std::optional(entry) : std::nullopt;
}

bool is_header(std::string_view first, std::string_view second) {
  std::vector<std::string> fields;
  for (size_t start = 0, end; start < first.size(); start = end + 1) {
    end = std::min(first.find_first_of(kSeparators, start), first.size());
    if (end > start) fields.emplace_back(unquoted(first.substr(start, end - start)));
  }
  if (fields.size() == 1) return is_among(kEntryNames, fields[0]);
  if (fields.size() != 2) return names_columns(fields);
  const auto has_one_of = [&](std::string_view names) { return is_among(names, fields[0]) || is_among(names, fields[1]); };
  if (names_columns(fields) || (has_one_of(kEntryNames) && has_one_of(kWeightNames))) return true;
  for (const char separator : std::string_view("\t;|,")) {
    if (contains(first, separator) && with_number_last(second, separator)) return has_alphabetic(fields[1]);
  }
  return false;
}

// Those that have something to read, each whole.
std::vector<ListEntry> filled_lines(std::string_view list) {
  std::vector<ListEntry> lines;
  size_t number = 0;
  for (const std::string_view raw : lines_of(list)) {
    ++number;
    if (contains(raw, '\0') || !is_utf8(raw)) throw ListFault(number, "is not UTF-8 text. Decompress it, or convert its encoding.");
    const std::string_view line = stripped(without_bom(raw));
    if (contains(line, '\r')) throw ListFault(number, "ends its lines with CR alone. Save it with LF or CRLF line ends.");
    const bool starts_a_model = line == "\\data\\" || starts_with(line, "# morphlm ");
    if (lines.empty() && starts_a_model) throw ListFault(0, "is a language model, not text");
    if (!line.empty() && !starts_with(line, "# ")) lines.push_back({number, line});
  }
  return lines;
}

// Recognisers take `word:-5` as a word to avoid.
void refuse_ban(const ListEntry& line) {
  const std::optional<ListEntry> entry = with_number_last(line.text, ':');
  if (entry && has_alphabetic(entry->text) && entry->number[0] == '-') {
    throw ListFault(line.line, quote(line.text) + " has a weight below 0, and a list only makes words likelier");
  }
}

// Nothing unless the separator parts every line from a number. A spreadsheet writes empty cells and rows too.
std::vector<ListEntry> as_table(const std::vector<ListEntry>& lines, char separator) {
  std::vector<ListEntry> entries;
  bool has_words = false;
  for (const ListEntry& line : lines) {
    const std::string_view row = line.text.substr(0, line.text.find_last_not_of(separator) + 1);
    if (row.empty()) continue;
    std::optional<ListEntry> entry = with_number_last(row, separator);
    if (!entry) entry = with_number_first(row, separator);
    if (!entry) return {};
    entries.push_back({line.line, entry->text, entry->number});
    has_words = has_words || has_alphabetic(entry->text);
  }
  if (!has_words) entries.clear();
  return entries;
}

// A decimal comma at the start parts no cells, and neither does the end of an escape of Moses's, such as `&apos;`.
bool has_cells(std::string_view text, std::string_view separators) {
  std::string_view rest = text;
  if (take_digits(rest) && take_one_of(",", rest) && take_digits(rest)) text = rest;
  bool has_separator = false, has_word = false;
  while (!text.empty()) {
    const size_t escape_end = text[0] == '&' ? text.find_first_not_of("#abcdefghijklmnopqrstuvwxyz0123456789", 1) : text.npos;
    if (escape_end != text.npos && escape_end > 1 && text[escape_end] == ';') {
      text.remove_prefix(escape_end + 1);
      continue;
    }
    has_separator |= contains(separators, text[0]);
    has_word |= is_alphabetic(take_character(text));
  }
  return has_separator && has_word;
}

bool is_phrase(const ListEntry& entry) {
  for (std::string_view rest = entry.text; !rest.empty();) {
    if (is_white(take_character(rest))) return true;
  }
  return false;
}

}  // namespace

EntryList read_entries(std::string_view list, std::string_view separators) {
  std::vector<ListEntry> lines = filled_lines(list);
  EntryList found;
  if (lines.size() > 1 && is_header(lines[0].text, lines[1].text)) {
    found.header = lines[0];
    lines.erase(lines.begin());
  }
  for (const ListEntry& line : lines) refuse_ban(line);
  for (const char separator : separators) {
    found.entries = as_table(lines, separator);
    if (!found.entries.empty()) return found;
  }
  for (const ListEntry& line : lines) found.entries.emplace_back(split_weight(line.text)).line = line.line;
  return found;
}

EntryList read_words(std::string_view list) {
  EntryList words = read_entries(list, kSeparators);
  const auto phrase = std::find_if(words.entries.begin(), words.entries.end(), is_phrase);
  if (const auto wrong = phrase != words.entries.end() ? *phrase : row_of_table(words.entries, ",;|")) {
    throw ListFault(wrong->line, "expected one word, found " + quote(wrong->text) +
                                     ". Keep only the column of words, and give phrases as TEXT.");
  }
  for (ListEntry& entry : words.entries) entry.text = unquoted(entry.text);
  return words;
}

ListEntry split_weight(std::string_view line) {
  if (const std::optional<ListEntry> by_tab = with_number_last(line, '\t')) return *by_tab;
  const std::optional<ListEntry> by_colon = with_number_last(line, ':');
  return by_colon && has_alphabetic(by_colon->text) ? *by_colon : ListEntry{0, line};
}

std::optional<ListEntry> row_of_table(const std::vector<ListEntry>& entries, std::string_view separators) {
  const auto is_row = [&](const ListEntry& entry) { return has_cells(entry.text, separators); };
  const size_t rows = std::count_if(entries.begin(), entries.end(), is_row);
  if (rows == 0 || 2 * rows < entries.size()) return std::nullopt;
  return *std::find_if(entries.begin(), entries.end(), is_row);
}

bool names_columns(const std::vector<std::string>& fields) {
  for (const std::string& field : fields) {
    std::string letters;
    for (std::string_view rest = field; !rest.empty();) {
      const uint32_t code = take_character(rest);
      append_character(is_alphabetic(code) ? code : ' ', letters);
    }
    std::string_view rest = letters, part = take_word(rest);
    if (part.empty()) return false;
    for (; !part.empty(); part = take_word(rest)) {
      if (!is_among(kColumnNames, part)) return false;
    }
    if (std::count(fields.begin(), fields.end(), field) > 1) return false;
  }
  return fields.size() > 1;
}

std::string_view stripped(std::string_view text) {
  const char *first = nullptr, *last = nullptr;
  while (!text.empty()) {
    const char* const at = text.data();
    if (is_white(take_character(text))) continue;
    if (!first) first = at;
    last = text.data();
  }
  return first ? std::string_view(first, last - first) : text;
}

std::string_view unquoted(std::string_view text) {
  return text.size() > 2 && text.front() == '"' && text.back() == '"' ? text.substr(1, text.size() - 2) : text;
}

}  // namespace morphlm
