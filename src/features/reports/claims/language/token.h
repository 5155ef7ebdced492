#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assay::reports::claims {

// A word, a number, or a mark of punctuation.
struct Token {
  std::size_t start = 0;
  std::size_t end = 0;
  // In lower case and without accents. A dash between clauses is "--", and a possessive is "'s".
  std::string word;
  bool is_mark = false;
  bool is_capital = false;  // Its first letter is.
  bool is_upper = false;    // Its last letter is a capital too.
  bool is_figure = false;   // Whether it is part of a figure, and so not of a date.
};
using Tokens = std::span<const Token>;

std::vector<Token> tokens_of(std::string_view text);

// The word at `at`. It is empty beyond either end.
inline std::string_view word_at(Tokens tokens, std::size_t at) {
  return at < tokens.size() ? std::string_view(tokens[at].word) : std::string_view();
}

// Whether the token at `at` is the last of a sentence.
bool ends_sentence(Tokens tokens, std::size_t at);

// Without an ending that makes a noun or a verb of it: "deni" for "denial" and "denied".
std::string_view root_of(std::string_view word);

// The word without an English plural's ending.
std::string singular(std::string word);

}  // namespace assay::reports::claims
