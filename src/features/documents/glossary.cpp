#include "features/documents/glossary.h"

#include <set>

#include "base/text.h"

namespace assay::documents {
namespace {

struct Word {
  std::string text;
  char before = ' ';  // The one character since the last word, or 0 for more.
};

std::vector<Word> words_of(std::string_view text) {
  const auto is_of_word = [](char c) { return is_letter(c) || is_digit(c) || !is_ascii(c); };
  std::vector<Word> words;
  while (true) {
    const std::string_view gap(text.begin(), std::ranges::find_if(text, is_of_word));
    text.remove_prefix(gap.size());
    if (text.empty()) return words;
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_of_word));
    text.remove_prefix(word.size());
    const bool is_joint = gap.size() == 1 || gap == "__";
    words.push_back({to_lower(word), is_joint ? gap.front() : '\0'});
  }
}

std::string key_of(std::string_view name) {
  std::string key;
  for (const Word& word : words_of(name)) key += word.text + ' ';
  return key;
}

}  // namespace

Glossary::Glossary(std::vector<Entity> entities) : entities_(std::move(entities)) {
  // A table named t or no would be mentioned everywhere.
  constexpr std::size_t kShortestName = 3;
  for (std::size_t at = 0; at < entities_.size(); ++at) {
    for (const std::string& name : entities_[at].names) {
      if (name.size() < kShortestName) continue;
      std::string key;
      for (const Word& word : words_of(name))
        by_words_.try_emplace(key += word.text + ' ', kOnlyPrefix);
      if (!key.empty() && by_words_[key] == kOnlyPrefix) by_words_[key] = at;
    }
  }
}

const Entity* Glossary::named(std::string_view name) const {
  const auto found = by_words_.find(key_of(name));
  return found == by_words_.end() || found->second == kOnlyPrefix ? nullptr
                                                                  : &entities_[found->second];
}

std::vector<const Entity*> Glossary::mentioned_in(std::string_view text) const {
  std::vector<const Entity*> found;
  if (by_words_.empty()) return found;
  std::set<std::size_t> seen;
  const std::vector<Word> words = words_of(text);
  // gross_revenue is no mention of revenue.
  const auto is_glued = [&](std::size_t at) {
    return at > 0 && at < words.size() && words[at].before == '_';
  };
  for (std::size_t first = 0; first < words.size(); ++first) {
    if (is_glued(first)) continue;
    std::string key;
    std::size_t entity = kOnlyPrefix;
    for (std::size_t last = first, start = first; last < words.size(); ++last) {
      if (last > start && !contains(std::string_view(" _.\n"), words[last].before)) break;
      const auto known = by_words_.find(key += words[last].text + ' ');
      if (known == by_words_.end()) break;
      if (known->second == kOnlyPrefix || is_glued(last + 1)) continue;
      entity = known->second;
      first = last;
    }
    if (entity != kOnlyPrefix && seen.insert(entity).second) found.push_back(&entities_[entity]);
  }
  return found;
}

}  // namespace assay::documents
