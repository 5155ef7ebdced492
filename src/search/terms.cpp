#include "search/terms.h"

#include <libstemmer.h>

#include <memory>
#include <new>

#include "base/text.h"

namespace assay::search {
namespace {

std::string stem(const std::string& word) {
  thread_local const std::unique_ptr<sb_stemmer, void (*)(sb_stemmer*)> stemmer(
      sb_stemmer_new("english", "UTF_8"), sb_stemmer_delete);
  const sb_symbol* root =
      sb_stemmer_stem(stemmer.get(), reinterpret_cast<const sb_symbol*>(word.data()),
                      static_cast<int>(word.size()));
  if (root == nullptr) throw std::bad_alloc();
  return {root, root + sb_stemmer_length(stemmer.get())};
}

bool is_lower_or_digit(char c) {
  return is_digit(c) || (is_letter(c) && !is_upper(c));
}

bool is_filler(std::string_view word) {
  return is_one_of(word, {"a",   "an",   "and", "are",  "as",  "at", "by",   "can",   "do",
                          "for", "from", "how", "i",    "in",  "is", "it",   "me",    "my",
                          "of",  "on",   "or",  "that", "the", "to", "what", "which", "with"});
}

}  // namespace

std::vector<std::string> terms_of(std::string_view text) {
  std::vector<std::string> terms;
  std::string word;
  const auto end_word = [&] {
    word = to_lower(word);
    if (!word.empty() && !is_filler(word)) terms.push_back(stem(word));
    word.clear();
  };
  for (const char c : text) {
    const bool in_word = is_letter(c) || is_digit(c) || !is_ascii(c);
    if (!in_word || (is_upper(c) && !word.empty() && is_lower_or_digit(word.back()))) end_word();
    if (in_word) word += c;
  }
  end_word();
  return terms;
}

}  // namespace assay::search
