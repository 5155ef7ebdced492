#include "query/files/text/total_labels.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/text.h"

namespace assay::files {
namespace {

// In lower case, as far as they are ASCII.
constexpr auto kCertainWords = std::to_array<std::string_view>(
    {"grand total", "grand totals",   "totals",      "subtotal",      "subtotals", "sub-total",
     "sub total",   "gesamtergebnis", "gesamtsumme", "zwischensumme", "insgesamt", "total général",
     "sous-total",  "total general",  "total geral", "subtotale",     "subtotaal", "eindtotaal",
     "合計",        "合计",           "总计",        "総計",          "小計",      "小计",
     "합계",        "Итого",          "ИТОГО"});
constexpr auto kTotalWords = std::to_array<std::string_view>(
    {"total", "sum", "summe", "gesamt", "totale", "totaal", "totalt", "razem", "suma", "summa",
     "toplam", "celkem", "yhteensä", "Всего"});
constexpr auto kLooseWords = std::to_array<std::string_view>({"all", "overall", "trailer"});
constexpr auto kHintWords =
    std::to_array<std::string_view>({"all", "alle", "overall", "result", "ergebnis", "résultat",
                                     "resultado", "world", "worldwide", "consolidated"});
constexpr auto kSummaryWords = std::to_array<std::string_view>(
    {"average", "avg", "mean", "median", "durchschnitt", "mittelwert", "moyenne", "net income",
     "net profit", "net loss", "gross profit", "operating profit", "operating income",
     "net operating income", "net other income"});
constexpr auto kCountWords = std::to_array<std::string_view>(
    {"count", "record count", "row count", "number of records", "number of rows"});
constexpr auto kBalanceWords = std::to_array<std::string_view>(
    {"opening balance", "closing balance", "beginning balance", "ending balance", "brought forward",
     "carried forward", "balance brought forward", "balance carried forward", "anfangssaldo",
     "endsaldo", "kontostand"});

constexpr std::size_t kKeyBytes = 3;
constexpr std::size_t kLongestLabel = 100;
constexpr std::size_t kKeys = 4096;

constexpr std::size_t key_of(const char* bytes) {
  const auto folded = [&](int i) { return static_cast<unsigned char>(bytes[i]) | 0x20U; };
  return ((folded(0) * 961U) + (folded(1) * 31U) + folded(2)) % kKeys;
}

// Marks the first and the last three bytes of the words, which most fields have neither of.
constexpr std::uint8_t kStartsWord = 1;
constexpr std::uint8_t kEndsWord = 2;
constexpr auto kWordEdges = [] {
  std::array<std::uint8_t, kKeys> edges{};
  const auto add = [&](std::span<const std::string_view> words, bool may_end_phrase) {
    for (const std::string_view word : words) {
      edges.at(key_of(word.data())) |= kStartsWord;
      if (may_end_phrase) edges.at(key_of(word.end() - kKeyBytes)) |= kEndsWord;
    }
  };
  add(kCertainWords, true);
  add(kTotalWords, true);
  add(kHintWords, true);
  add(kLooseWords, false);
  add(kSummaryWords, false);
  add(kCountWords, false);
  add(kBalanceWords, false);
  return edges;
}();

bool is_ornament(char c) {
  return c == ':' || c == '*' || c == ' ';
}

// `whole` if the label is one of the words, and one step less if it begins or ends with one.
TotalLabel label_by(std::span<const std::string_view> words, std::string_view label,
                    TotalLabel whole, TotalLabel part) {
  if (contains(words, label)) return whole;
  for (const std::string_view word : words) {
    if (label.size() <= word.size()) continue;
    if (label.starts_with(word) && label[word.size()] == ':') return TotalLabel::kCertain;
    if ((label.starts_with(word) && label[word.size()] == ' ') ||
        (label.ends_with(word) && label[label.size() - word.size() - 1] == ' '))
      return part;
  }
  return TotalLabel::kNone;
}

[[gnu::noinline]] TotalLabel label_of_words(std::string_view words, bool has_colon) {
  if (words.size() > kLongestLabel) return TotalLabel::kNone;
  const std::string label = to_lower(words);
  if (contains(kSummaryWords, label) || contains(kCountWords, label)) return TotalLabel::kSummary;
  if (contains(kBalanceWords, label)) return TotalLabel::kBalance;
  if (contains(kLooseWords, label)) return TotalLabel::kPhrase;
  const TotalLabel found =
      std::max(label_by(kCertainWords, label, TotalLabel::kCertain, TotalLabel::kWord),
               label_by(kTotalWords, label, TotalLabel::kWord, TotalLabel::kPhrase));
  if (found != TotalLabel::kNone) return has_colon ? TotalLabel::kCertain : found;
  return std::min(TotalLabel::kHint,
                  label_by(kHintWords, label, TotalLabel::kHint, TotalLabel::kHint));
}

}  // namespace

bool speaks_of_count(std::string_view label) {
  return contains(kCountWords, to_lower(label.substr(0, label.find(':'))));
}

bool names_a_measure(std::string_view phrase, std::span<const std::string> columns) {
  const std::size_t space = phrase.find(' ');
  if (space == std::string_view::npos) return false;
  const std::string_view rest = phrase.substr(space + 1);
  const bool is_sentence_case =
      is_upper(phrase.front()) && !rest.empty() && !is_upper(rest.front());
  return is_sentence_case || is_among(columns, rest) ||
         is_one_of(to_lower(phrase.substr(phrase.rfind(' ') + 1)),
                   {"amount", "assets", "budget", "cost", "costs", "due", "expenses", "hours",
                    "income", "liabilities", "paid", "revenue", "sales", "spend", "value"});
}

TotalLabel total_label(std::string_view field) {
  const TotalLabel least = field.starts_with('*') ? TotalLabel::kHint : TotalLabel::kNone;
  if (field.size() < kKeyBytes) return least;
  std::string_view words = field;
  while (words.size() > kKeyBytes && is_ornament(words.back())) words.remove_suffix(1);
  while (words.size() > kKeyBytes && is_ornament(words.front())) words.remove_prefix(1);
  const bool may_be_label = (kWordEdges[key_of(words.data())] & kStartsWord) != 0 ||
                            (kWordEdges[key_of(words.end() - kKeyBytes)] & kEndsWord) != 0;
  return may_be_label ? std::max(least, label_of_words(words, field.ends_with(':'))) : least;
}

}  // namespace assay::files
