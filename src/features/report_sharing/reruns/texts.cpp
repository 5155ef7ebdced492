#include "features/report_sharing/reruns/texts.h"

#include "base/text.h"
#include "features/reports/figures/calculator.h"

namespace assay::report_sharing {

std::vector<std::string> texts_of(const reports::Draft& draft) {
  std::vector<std::string> texts = draft.takeaways;
  texts.insert(texts.end(), {draft.title, draft.deck, draft.category, draft.action_label});
  for (const reports::Draft::Card& card : draft.cards)
    texts.push_back(join(std::array{card.label, card.value, card.hint}, " "));
  for (const auto& [id, text] : draft.footnotes) texts.push_back(text);
  texts.emplace_back();
  for (const std::string& whole : split(draft.markdown, '\n')) {
    std::string_view line = trim(whole);
    const bool is_numbered = !consume_digits(line).empty() && line.starts_with(". ");
    if (line.empty() || is_numbered || contains(std::string_view("|#"), line.front()) ||
        line.starts_with("- ") || line.starts_with("* "))
      texts.emplace_back();
    (texts.back() += whole) += '\n';
  }
  return texts;
}

TextParts parts_of(std::string_view text) {
  TextParts parts;
  while (true) {
    const std::size_t open = text.find("{{");
    const std::size_t close = text.find("}}", open);
    (parts.prose += text.substr(0, open)) += ' ';
    if (close == std::string_view::npos) return parts;
    parts.directives.emplace_back(text.substr(open + 2, close - open - 2));
    text.remove_prefix(close + 2);
  }
}

json::Array calc_operands(std::string_view directive, reports::Tables& tables) {
  const std::string name = reports::Directive::parse(directive).name;
  if (name != "calc") return {};
  std::string_view formula = trim(trim(directive).substr(name.size()));
  consume(formula, ":");
  try {
    return reports::Calculator(tables).work_out(formula).operands;
  } catch (const Error& error) {
    // It stands in a code block, or else the making of the page will refuse it.
    if (error.code() == ErrorCode::kCancelled) throw;
    return {};
  }
}

bool has_word(std::string_view prose, std::string_view word) {
  for (std::size_t at = prose.find(word); at != std::string_view::npos && !word.empty();
       at = prose.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_char(prose[at - 1])) &&
        (end == prose.size() || !is_word_char(prose[end])))
      return true;
  }
  return false;
}

}  // namespace assay::report_sharing
