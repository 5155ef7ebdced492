#include "features/reports/page/passage.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/reports/page/html.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxFigures = 5000;

// Around a figure. A table's row has no full stops, and is one sentence.
std::string_view sentence_at(std::string_view text, const Typed& typed) {
  constexpr std::size_t kReach = 300;
  const auto ends_one = [&](std::size_t at) {
    const bool is_short_word = at >= 4 && is_upper(text[at - 3]) && !is_letter(text[at - 4]);
    return contains(std::string_view(".!?"), text[at]) && at + 2 < text.size() &&
           text[at + 1] == ' ' && (is_upper(text[at + 2]) || !is_short_word);
  };
  std::size_t start = typed.start;
  std::size_t end = typed.end;
  while (start > 0 && typed.start - start < kReach && !ends_one(start - 1)) --start;
  while (end < text.size() && end - typed.end < kReach && !ends_one(end)) ++end;
  return trim(text.substr(start, end - start));
}

json::Object cell_figure(const char* kind, std::string_view text, const CellPlace& cell,
                         std::string_view citation = {}) {
  return {{"kind", kind},
          {"citation", json::string_or_null(citation)},
          {"text", text},
          {"result_id", cell.table->receipt().id},
          {"row", cell.row},
          {"column", cell.table->name(cell.column)},
          {"cells", cell.table->rows()[cell.row]}};
}

// Nothing for what is no claim after all.
std::optional<json::Object> check(const Typed& typed, std::string_view passage,
                                  const Evidence& evidence, json::Array& unverified) {
  const std::string_view text = passage.substr(typed.start, typed.end - typed.start);
  const std::string_view sentence = sentence_at(passage, typed);
  const Evidence::Support support = evidence.support(typed, sentence);
  if (support.cell) return cell_figure("matched", text, *support.cell);
  if (support.counted != nullptr)
    return json::Object{
        {"kind", "matched"}, {"text", text}, {"result_id", support.counted->receipt().id}};
  if (support.claim != nullptr)
    return json::Object{{"kind", "verified"}, {"text", text}, {"claim", support.claim->shown}};
  if (support.is_no_claim) return std::nullopt;
  unverified.push_back(json::Object{
      {"text", text},
      {"context", abbreviate(sentence, 200)},
      {"reason", support.is_chance ? "A cell of a long result agrees, but not in a row that the "
                                     "sentence names, so that may be chance."
                 : support.is_elsewhere
                     ? "A cell agrees, but in another row than the sentence names."
                     : "No cited result and no passed claim has it."}});
  return json::Object{{"kind", "unverified"}, {"text", text}};
}

void write_figure(json::Object figure, std::string_view shown, CheckedText& page) {
  if (page.figures.size() == kMaxFigures)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("The report has more than {} figures.", kMaxFigures),
                "Put long tables in a chart's data, or export them.");
  const std::string kind(json::text_of(figure.at("kind")));
  page.html +=
      fmt::format(R"(<button type="button" class="figure {}" data-figure="{}">{}</button>)", kind,
                  page.figures.size(), escaped(shown));
  ++page.counts[kind];
  page.figures.push_back(std::move(figure));
}

// A figure may reach over several runs, as "**1.2** million" does. Its button is where its digits
// are.
void write_passage(const Passage& passage, const Evidence& evidence, CheckedText& page) {
  std::string text;
  for (const Run& run : passage) {
    if (run.kind != Run::Kind::kMarkup)
      text += run.kind == Run::Kind::kCited ? " " + run.text + " " : run.text;
  }
  const std::vector<Typed> figures = find_figures(text);
  auto next = figures.begin();
  std::size_t at = 0;
  for (const Run& run : passage) {
    if (run.kind == Run::Kind::kMarkup) page.html += run.text;
    if (run.kind == Run::Kind::kCited)
      write_figure(run.cell.table == nullptr
                       ? run.figure
                       : cell_figure("cited", run.text, run.cell, run.citation),
                   run.text, page);
    const std::size_t end = at + (run.kind == Run::Kind::kMarkup ? 0 : run.text.size()) +
                            (run.kind == Run::Kind::kCited ? 2 : 0);
    for (; next != figures.end() && text.find_first_of("0123456789", next->start) < end; ++next) {
      std::optional<json::Object> figure = run.kind == Run::Kind::kProse
                                               ? check(*next, text, evidence, page.unverified)
                                               : std::nullopt;
      if (!figure) continue;
      const std::size_t start = std::max(at, next->start);
      page.html += escaped(std::string_view(text).substr(at, start - at));
      at = std::min(end, next->end);
      write_figure(std::move(*figure), std::string_view(text).substr(start, at - start), page);
    }
    if (run.kind == Run::Kind::kProse)
      page.html += escaped(std::string_view(text).substr(at, end - at));
    at = end;
  }
}

}  // namespace

CheckedText write_passages(const std::vector<Passage>& passages, const Tables& tables,
                           std::vector<PassedClaim> claims) {
  const Evidence evidence(tables, std::move(claims));
  CheckedText page;
  for (const Passage& passage : passages) write_passage(passage, evidence, page);
  return page;
}

}  // namespace assay::reports
