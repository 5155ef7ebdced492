#include "features/reports/page/passage.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/reports/page/html.h"

namespace assay::reports {
namespace {

using claims::Finding;
using claims::Verdict;

constexpr std::size_t kMaxFigures = 5000;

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

json::Object supported_figure(const Finding& finding, std::string_view text) {
  if (finding.cell) return cell_figure("matched", text, *finding.cell);
  if (finding.counted != nullptr)
    return {{"kind", "matched"}, {"text", text}, {"result_id", finding.counted->receipt().id}};
  json::Object figure = finding.working;
  figure["kind"] = "verified";
  figure["text"] = text;
  figure["context"] = finding.sentence;
  if (finding.passed != nullptr) figure["claim"] = finding.passed->shown;
  return figure;
}

std::string operands_of(const json::Object& figure) {
  std::string words;
  if (const json::Array* operands = json::member(figure, "operands").if_array()) {
    for (const json::Value& operand : *operands)
      words += fmt::format("{} | {} | ", json::text_of(json::member(operand, "column")),
                           json::text_of(json::member(operand, "label")));
  }
  return words;
}

claims::Text text_of_passage(const Passage& passage) {
  claims::Text text{passage.role};
  for (const Run& run : passage.runs) {
    if (run.kind == Run::Kind::kCited)
      text.cited.push_back({text.words.size(), text.words.size() + run.text.size(), run.cell,
                            operands_of(run.figure)});
    if (run.kind != Run::Kind::kMarkup) text.words += run.text;
  }
  return text;
}

// Writes one passage, with a button on each of its claims.
class PassageWriter {
 public:
  PassageWriter(std::string_view text, std::span<const Finding> findings, CheckedText& page)
      : text_(text), findings_(findings), page_(page) {}

  void write(const Run& run) {
    const std::size_t end = at_ + (run.kind == Run::Kind::kMarkup ? 0 : run.text.size());
    if (run.kind == Run::Kind::kMarkup) page_.html += run.text;
    if (run.kind == Run::Kind::kCited) write_cited(run, end);
    if (run.kind == Run::Kind::kProse) write_prose(end);
    at_ = end;
  }

 private:
  // A claim may reach over several runs, as "**1.2** million" does. Its button is where its digits
  // or its first letter are.
  const Finding* take_finding_before(std::size_t end) {
    if (findings_.empty()) return nullptr;
    const Finding& next = findings_.front();
    const std::string_view own = text_.substr(next.start, next.end - next.start);
    const std::size_t anchor = next.start + (std::ranges::find_if(own, is_word_char) - own.begin());
    if (std::min(anchor, next.end - 1) >= end) return nullptr;
    findings_ = findings_.subspan(1);
    return &next;
  }

  json::Object figure_of(const Finding& finding) {
    const std::string_view text = text_.substr(finding.start, finding.end - finding.start);
    if (finding.verdict == Verdict::kSupported) return supported_figure(finding, text);
    json::Object figure = {
        {"text", text},
        {"verdict", finding.verdict == Verdict::kContradicted ? "contradicted" : "unverified"},
        {"context", finding.sentence},
        {"reason", finding.reason},
        {"expected", json::string_or_null(finding.expected)}};
    page_.unverified.push_back(figure);
    figure["kind"] = "unverified";
    return figure;
  }

  void write_button(json::Object figure, std::string_view shown) {
    if (page_.figures.size() == kMaxFigures)
      throw Error(ErrorCode::kTooLarge,
                  fmt::format("The text has more than {} figures and claims.", kMaxFigures),
                  "Put long tables in {{table:RESULT_ID}}, or export them.");
    const std::string kind(json::text_of(figure.at("kind")));
    const bool is_contradicted = json::text_of(json::member(figure, "verdict")) == "contradicted";
    page_.html += fmt::format(
        R"(<button type="button" class="figure {}{}" data-figure="{}">{}</button>)", kind,
        is_contradicted ? " contradicted" : "", page_.figures.size(), escaped(shown));
    ++page_.counts[kind];
    page_.figures.push_back(std::move(figure));
  }

  void write_cited(const Run& run, std::size_t end) {
    const Finding* fault = nullptr;
    while (const Finding* finding = take_finding_before(end)) {
      if (finding->verdict != Verdict::kSupported) fault = finding;
    }
    write_button(fault != nullptr ? figure_of(*fault)
                 : run.cell.table == nullptr
                     ? run.figure
                     : cell_figure("cited", run.text, run.cell, run.citation),
                 run.text);
  }

  void write_prose(std::size_t end) {
    while (const Finding* finding = take_finding_before(end)) {
      const std::size_t start = std::max(at_, finding->start);
      page_.html += escaped(text_.substr(at_, start - at_));
      at_ = std::clamp(finding->end, start, end);
      write_button(figure_of(*finding), text_.substr(start, at_ - start));
    }
    page_.html += escaped(text_.substr(at_, end - at_));
  }

  std::string_view text_;
  std::span<const Finding> findings_;
  CheckedText& page_;
  std::size_t at_ = 0;
};

}  // namespace

json::Object CheckedText::counts_by_kind() const {
  json::Object all;
  for (const char* kind : kFigureKinds) all[kind] = counts.contains(kind) ? counts.at(kind) : 0;
  return all;
}

CheckedText write_passages(const std::vector<Passage>& passages, const Tables& tables,
                           std::vector<PassedClaim> passed) {
  std::vector<const ResultTable*> results;
  for (const auto& [id, table] : tables.all()) results.push_back(&table);
  // Of two results that could settle a claim, the later is likelier to be the one that is meant.
  std::ranges::stable_sort(results, std::greater(),
                           [](const ResultTable* table) { return table->receipt().created_at; });
  claims::Checker checker(results, std::move(passed), tables.context());
  CheckedText page;
  for (const Passage& passage : passages) {
    const claims::Text text = text_of_passage(passage);
    const std::vector<Finding> findings = checker.check(text);
    PassageWriter writer(text.words, findings, page);
    for (const Run& run : passage.runs) writer.write(run);
  }
  return page;
}

}  // namespace assay::reports
