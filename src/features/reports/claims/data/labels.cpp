#include "features/reports/claims/data/labels.h"

#include <map>
#include <utility>

#include "base/text.h"
#include "features/reports/claims/language/cues.h"
#include "features/reports/claims/language/number_words.h"
#include "platform/search/terms.h"

namespace assay::reports::claims {
namespace {

constexpr std::size_t kLongestLabel = 120;
// Among more labels, a single word of one is no likely name for it.
constexpr std::size_t kMostWithParts = 200;

// The label's words with spaces between them, in the singular.
std::string key_of(std::string_view label) {
  std::string key;
  for (Token& token : tokens_of(label)) {
    if (!token.is_mark) key += (key.empty() ? "" : " ") + singular(std::move(token.word));
  }
  return key;
}

bool has_sense(const std::string& word) {
  const std::array<Token, 1> token = {Token{.word = word}};
  Tokens alone = token;
  return take_sense(alone).cue != Cue::kNone || search::is_filler(word) || cardinal(word) ||
         ordinal(word);
}

bool is_a_column_word(const Dataset& dataset, const std::string& word) {
  return std::ranges::any_of(dataset.measures, [&](const Measure& measure) {
    return std::ranges::any_of(measure.names.front(),
                               [&](const NameWord& own) { return singular(own.text) == word; });
  });
}

bool is_a_noun(const Dataset& dataset, const std::string& word) {
  return std::ranges::any_of(dataset.dimensions, [&](const Dimension& dimension) {
    return contains(dimension.nouns, word);
  });
}

}  // namespace

void LabelIndex::enter(std::string key, MemberRef member) {
  longest_ = std::max<std::size_t>(longest_, 1 + std::ranges::count(key, ' '));
  Entry& entry = entries_[std::move(key)];
  if (std::exchange(entry.is_part, false)) entry.members.clear();
  entry.members.push_back(member);
}

void LabelIndex::add_member(MemberRef member) {
  const Dimension& dimension = member.dataset->dimensions[member.dimension];
  const std::string& label = dimension.labels[member.member];
  const std::string key = label.size() > kLongestLabel ? "" : key_of(label);
  const bool is_number = parse_number<double>(key).has_value();
  if (!key.empty() && !is_number) enter(key, member);
  if (!is_number && key.size() != 1) return;
  // A number or a letter names a row beside its column's name, as in "store 17".
  for (const std::string& noun : dimension.nouns) {
    enter(noun + " " + key, member);
    if (length_named(noun) || noun == "star") enter(key + " " + noun, member);
  }
}

void LabelIndex::add(const Dataset& dataset) {
  for (std::uint32_t at = 0; at < dataset.dimensions.size(); ++at) {
    const Dimension& dimension = dataset.dimensions[at];
    if (dimension.is_time()) continue;
    entries_.reserve(entries_.size() + dimension.size());
    for (std::uint32_t member = 0; member < dimension.size(); ++member)
      add_member({&dataset, at, member});
    if (dimension.size() <= kMostWithParts && !dimension.is_numeric) add_parts(dataset, at);
  }
}

void LabelIndex::add_parts(const Dataset& dataset, std::uint32_t dimension) {
  std::map<std::string, std::vector<MemberRef>> parts;
  const std::vector<std::string>& labels = dataset.dimensions[dimension].labels;
  for (std::uint32_t member = 0; member < labels.size(); ++member) {
    const std::vector<std::string> words = split(key_of(labels[member]), ' ');
    // "Offers" and "offered" are both the stage Offered.
    if (words.size() == 1 && words.front().size() > 4)
      parts["~" + std::string(root_of(words.front()))].push_back({&dataset, dimension, member});
    for (const std::string& word : words) {
      if (words.size() > 1 && word.size() > 2 && is_letter(word.front()) && !has_sense(word) &&
          !length_named(word) && !is_a_column_word(dataset, word) && !is_a_noun(dataset, word))
        parts[word].push_back({&dataset, dimension, member});
    }
  }
  for (auto& [word, members] : parts) {
    if (members.size() == labels.size()) continue;
    Entry& entry = entries_.try_emplace(word, Entry{.is_part = true}).first->second;
    if (entry.is_part) entry.members.insert(entry.members.end(), members.begin(), members.end());
  }
}

bool LabelIndex::is_meant(Tokens tokens, std::size_t at, const Entry& entry) {
  const Token& token = tokens[at];
  const MemberRef& first = entry.members.front();
  const std::string word = singular(token.word);
  const std::string next =
      singular(std::string(word_at(tokens, word_at(tokens, at + 1) == "-" ? at + 2 : at + 1)));
  if (token.is_figure) return false;
  if (is_a_noun(*first.dataset, next) && token.word != "a") return true;
  // "People" is not People Ops, unless it is written so.
  if (entry.is_part && !token.is_capital &&
      is_one_of(word, {"people", "customer", "service", "product", "general", "business"}))
    return false;
  if (has_sense(token.word)) {
    const std::string& label = first.dataset->dimensions[first.dimension].labels[first.member];
    if (label == token.word && !search::is_filler(label)) return true;
    const bool is_initials = label.size() > 1 && label == to_upper(label);
    return is_initials ? token.is_upper : token.is_capital && (at > 0 || token.word.size() > 3);
  }
  return token.is_capital || !is_a_column_word(*first.dataset, word);
}

std::pair<std::span<const MemberRef>, std::size_t> LabelIndex::find(Tokens tokens,
                                                                    std::size_t at) const {
  std::pair<std::span<const MemberRef>, std::size_t> longest;
  std::string key;
  std::size_t words = 0;
  for (std::size_t end = at; end < tokens.size() && words < longest_; ++end) {
    if (tokens[end].is_mark && (end == at || is_one_of(tokens[end].word, {"|", ";", "--"}))) break;
    if (tokens[end].is_mark) continue;
    key += (words++ == 0 ? "" : " ") + singular(tokens[end].word);
    // As in "CDs".
    if (key.size() == 3 && key.back() == 's' && tokens[end].is_capital && !tokens[end].is_upper &&
        !entries_.contains(key) && entries_.contains(key.substr(0, 2)))
      key.pop_back();
    const auto found = entries_.find(key);
    if (found != entries_.end() && (words > 1 || is_meant(tokens, at, found->second)))
      longest = {found->second.members, end + 1 - at};
  }
  const auto other_form = longest.second == 0 && tokens[at].word.size() > 4
                              ? entries_.find("~" + std::string(root_of(tokens[at].word)))
                              : entries_.end();
  if (other_form == entries_.end() || other_form->second.members.size() > 1) return longest;
  const Dataset& dataset = *other_form->second.members.front().dataset;
  const std::string word = singular(tokens[at].word);
  if (!is_a_column_word(dataset, word) && !is_a_noun(dataset, word) && !has_sense(word))
    longest = {other_form->second.members, 1};
  return longest;
}

}  // namespace assay::reports::claims
