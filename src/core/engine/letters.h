// Letters and their case, by the C library's tables for Unicode. The text need not be UTF-8.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace morphlm {

// Digits, marks, joiners and stray bytes count too: it is what a word is made of.
bool is_letter(uint32_t code);
bool has_letters(std::string_view text);

uint32_t lowered(uint32_t code);
uint32_t raised(uint32_t code);
std::string lowered(std::string_view text);
std::string raised(std::string_view text);
std::string capitalised(std::string_view text);  // changes only the first character

void append_character(uint32_t code, std::string& text);

enum class Case { kLower, kUpper, kMixed };

// That of a vocabulary, by a sample of its words. A few strays are allowed. A script without capitals is kLower.
Case case_of(const std::vector<std::string>& words);
std::string in_case(std::string_view text, Case wanted);

}  // namespace morphlm
