#include "features/reports/directive.h"

#include "base/text.h"

namespace assay::reports {
namespace {

// Up to a space, or with `stops_at_sign` an "=".
std::string take_word(std::string_view& text, bool stops_at_sign) {
  const bool is_quoted = text.starts_with('"') || text.starts_with('\'');
  const std::size_t close = is_quoted ? text.find(text.front(), 1) : std::string_view::npos;
  const std::size_t end =
      close != std::string_view::npos
          ? close + 1
          : std::min(text.find_first_of(stops_at_sign ? " \t\r\n=" : " \t\r\n"), text.size());
  std::string word(close != std::string_view::npos ? text.substr(1, close - 1)
                                                   : text.substr(0, end));
  text.remove_prefix(end);
  // As in "net sales".format=$0
  if (stops_at_sign && close != std::string_view::npos && text.starts_with('.')) {
    const std::size_t more = std::min(text.find_first_of(" \t\r\n="), text.size());
    word += text.substr(0, more);
    text.remove_prefix(more);
  }
  return word;
}

std::string in_quotes(const std::string& word) {
  const char quote = contains(word, '"') ? '\'' : '"';
  return quote + word + quote;
}

}  // namespace

Directive Directive::parse(std::string_view text) {
  text = trim(text);
  const std::size_t end = std::min(text.find_first_of(": \t\r\n"), text.size());
  Directive directive{to_lower(text.substr(0, end))};
  text = trim(text.substr(end));
  consume(text, ":");
  for (text = trim(text); !text.empty(); text = trim(text)) {
    std::string word = take_word(text, /*stops_at_sign=*/true);
    if (consume(text, "=")) {
      directive.options.emplace_back(std::move(word), take_word(text, /*stops_at_sign=*/false));
    } else {
      directive.words.push_back(std::move(word));
    }
  }
  return directive;
}

std::string Directive::text() const {
  std::string whole = name + ":";
  for (const std::string& word : words) whole += " " + in_quotes(word);
  for (const auto& [key, value] : options) whole += " " + in_quotes(key) + "=" + in_quotes(value);
  return whole;
}

std::string Directive::option(std::string_view key) const {
  const auto found = std::ranges::find_if(
      options, [&](const auto& each) { return equals_ignoring_case(each.first, key); });
  return found == options.end() ? "" : found->second;
}

}  // namespace assay::reports
