#include "features/reports/claims/language/token.h"

#include "base/months.h"
#include "base/text.h"
#include "platform/search/terms.h"

namespace assay::reports::claims {
namespace {

// Adds the marks among the bytes of `text` from `start` to `end`, which hold no word.
void add_marks(std::string_view text, std::size_t start, std::size_t end,
               std::vector<Token>& tokens) {
  for (std::size_t at = start; at < end; ++at) {
    std::string_view rest = text.substr(at, end - at);
    std::string mark;
    if (consume(rest, "—") || consume(rest, "--")) {
      mark = "--";
    } else if (consume(rest, "–") || consume(rest, "-")) {
      mark = at > 0 && text[at - 1] == ' ' && rest.starts_with(' ') ? "--" : "-";
    } else if (consume(rest, "’")) {
      mark = "'";
    } else if (consume(rest, "&")) {
      tokens.push_back({at, at + 1, "and"});
    } else if (contains(std::string_view(",;:()|.!?/'"), rest.front())) {
      mark = rest.front();
      rest.remove_prefix(1);
    }
    if (mark.empty()) continue;
    tokens.push_back({at, end - rest.size(), std::move(mark), true});
    at = tokens.back().end - 1;
  }
}

// Joins the word to the tokens before it, if it goes on a number or follows an apostrophe.
bool continues(const Token& word, std::vector<Token>& tokens) {
  if (tokens.size() < 2) return false;
  Token& mark = tokens.back();
  Token& before = tokens[tokens.size() - 2];
  if (!mark.is_mark || before.is_mark || before.end != mark.start || mark.end != word.start)
    return false;
  if (is_one_of(mark.word, {".", ","}) && is_digit(before.word.back()) && is_digit(word.word[0])) {
    before.word += mark.word + word.word;
    before.end = word.end;
    tokens.pop_back();
    return true;
  }
  if (mark.word != "'" || !is_one_of(word.word, {"s", "t"})) return false;
  if (word.word == "t") before.word = before.word == "won" ? "will" : "did";
  mark = {mark.start, word.end, word.word == "s" ? "'s" : "not", word.word == "s"};
  return true;
}

bool is_abbreviation(std::string_view word) {
  return is_one_of(word,
                   {"vs", "approx", "no",  "fig", "inc", "ltd", "co", "corp", "st", "mr", "ms",
                    "dr", "avg",    "est", "e",   "g",   "i",   "u",  "s",    "a",  "p",  "m"}) ||
         (word.size() >= 3 && word.size() <= 4 &&
          std::ranges::any_of(kMonths, [&](std::string_view month) {
            return month.size() > 4 && month.starts_with(word);
          }));
}

}  // namespace

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  std::size_t done = 0;
  std::string_view rest = text;
  for (std::string_view word = search::take_word(rest); !word.empty();
       word = search::take_word(rest)) {
    const std::size_t end = text.size() - rest.size();
    Token token{end - word.size(),    end, search::fold(word), false, is_upper(word.front()),
                is_upper(word.back())};
    add_marks(text, done, token.start, tokens);
    done = end;
    if (!token.word.empty() && !continues(token, tokens)) tokens.push_back(std::move(token));
  }
  add_marks(text, done, text.size(), tokens);
  return tokens;
}

bool ends_sentence(Tokens tokens, std::size_t at) {
  if (at + 1 >= tokens.size()) return true;
  const Token& next = tokens[at + 1];
  if (!is_one_of(tokens[at].word, {".", "!", "?"}) || next.start == tokens[at].end) return false;
  const std::string_view before = word_at(tokens, at - 1);
  return !is_abbreviation(before) || (next.is_capital && !is_one_of(before, {"vs", "st", "s"}));
}

std::string_view root_of(std::string_view word) {
  if (word.ends_with('s')) word.remove_suffix(1);
  for (const std::string_view ending :
       {"cation", "cant", "able", "ation", "ment", "ance", "ence", "ancy", "ency", "ion", "ing",
        "ant",    "ent",  "ive",  "ure",   "al",   "ed",   "er",   "or",   "y",    "e"}) {
    if (word.size() >=
            ending.size() + (ending.size() > 2 || ending == "al" || ending.back() == 'r' ? 4 : 3) &&
        word.ends_with(ending))
      return word.substr(0, word.size() - ending.size());
  }
  return word;
}

std::string singular(std::string word) {
  if (word.size() < 4 || word.back() != 's' || word.ends_with("ss")) return word;
  if (word.ends_with("ies")) return word.substr(0, word.size() - 3) + "y";
  const bool has_e = word.ends_with("ches") || word.ends_with("shes") || word.ends_with("sses") ||
                     word.ends_with("xes") || word == "buses";
  word.resize(word.size() - (has_e ? 2 : 1));
  return word;
}

}  // namespace assay::reports::claims
