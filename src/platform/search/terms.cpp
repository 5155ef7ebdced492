#include "platform/search/terms.h"

#include <libstemmer.h>
#include <utf8proc.h>

#include <cstdlib>
#include <memory>
#include <new>
#include <set>

#include "base/text.h"

namespace assay::search {
namespace {

// Beyond this, a word that mixes letters and digits is a hash or an address.
constexpr std::size_t kLongestCode = 16;

struct Character {
  enum class Kind : std::uint8_t { kGap, kInWord, kWord };
  Kind kind = Kind::kGap;
  std::size_t bytes = 1;
};

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

Character first_beyond_ascii(std::string_view text) {
  using enum Character::Kind;
  utf8proc_int32_t point = 0;
  const auto bytes = utf8proc_iterate(bytes_of(text), std::ssize(text), &point);
  if (bytes < 0) return {};
  const utf8proc_category_t category = utf8proc_category(point);
  const bool is_wordy = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
  const bool is_kana_or_han = point >= 0x3040 && point <= 0x9FFF;
  return {!is_wordy ? kGap : is_kana_or_han ? kWord : kInWord, static_cast<std::size_t>(bytes)};
}

inline Character first_of(std::string_view text) {
  using enum Character::Kind;
  const char c = text.front();
  return is_ascii(c) ? Character{is_letter(c) || is_digit(c) ? kInWord : kGap}
                     : first_beyond_ascii(text);
}

bool is_lower(char c) {
  return is_letter(c) && !is_upper(c);
}

bool starts_part(std::string_view word, std::size_t at) {
  const char before = word[at - 1];
  if (is_digit(word[at]) != is_digit(before)) return true;
  // As in HTTPServer, but not in KPIs.
  const bool starts_name = at + 2 < word.size() && is_lower(word[at + 1]);
  return is_upper(word[at]) && (is_lower(before) || (is_upper(before) && starts_name));
}

}  // namespace

std::string_view take_word(std::string_view& text) {
  using enum Character::Kind;
  Character first;
  while (!text.empty() && (first = first_of(text)).kind == kGap) text.remove_prefix(first.bytes);
  if (text.empty()) return {};
  std::size_t size = first.bytes;
  while (first.kind == kInWord && size < text.size()) {
    const Character next = first_of(text.substr(size));
    if (next.kind != kInWord) break;
    size += next.bytes;
  }
  const std::string_view word = text.substr(0, size);
  text.remove_prefix(size);
  return word;
}

std::string fold(std::string_view word) {
  if (std::ranges::all_of(word, is_ascii)) return to_lower(word);
  utf8proc_uint8_t* folded = nullptr;
  const auto size =
      utf8proc_map(bytes_of(word), std::ssize(word), &folded,
                   static_cast<utf8proc_option_t>(UTF8PROC_COMPAT | UTF8PROC_COMPOSE |
                                                  UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(folded, std::free);
  return size < 0 ? std::string(word) : std::string(folded, folded + size);
}

std::vector<std::string> parts_of(std::string_view word) {
  std::vector<std::string> parts;
  if (word.size() > kLongestCode && std::ranges::count_if(word, is_digit) > 4) return parts;
  std::size_t start = 0;
  for (std::size_t at = 1; at < word.size(); ++at) {
    if (!starts_part(word, at)) continue;
    parts.push_back(fold(word.substr(start, at - start)));
    start = at;
  }
  if (start > 0) parts.push_back(fold(word.substr(start)));
  return parts;
}

bool is_filler(std::string_view word) {
  static const auto fillers = [] {
    const std::vector<std::string> words = split(
        "a about actually am an and any anyone are as at be been being but by can could d did do "
        "does doing each for from get gets give got had has have having how i if in into is it its "
        "just ll m many me much my of on one ones or our please re really s she should show so "
        "some someone t tell than that the their them then there these they this those to ve "
        "versus vs want was we were what whats when where whether which who whom whose why will "
        "with would you your",
        ' ');
    return std::set<std::string, std::less<>>(words.begin(), words.end());
  }();
  return fillers.contains(word);
}

std::string stem(std::string_view word) {
  thread_local const std::unique_ptr<sb_stemmer, void (*)(sb_stemmer*)> stemmer(
      sb_stemmer_new("english", "UTF_8"), sb_stemmer_delete);
  const sb_symbol* root =
      sb_stemmer_stem(stemmer.get(), bytes_of(word), static_cast<int>(word.size()));
  if (root == nullptr) throw std::bad_alloc();
  return {root, root + sb_stemmer_length(stemmer.get())};
}

std::vector<std::string> terms_of(std::string_view text) {
  std::vector<std::string> terms;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
    if (const std::string folded = fold(word); !is_filler(folded)) terms.push_back(stem(folded));
  }
  return terms;
}

}  // namespace assay::search
