#include "features/reports/page/sheet.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/reports/page/html.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxCharts = 100;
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

void write_figure(json::Object figure, std::string_view shown, Sheet::Finished& page) {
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

}  // namespace

void Sheet::markup(std::string_view html) {
  passages_.back().push_back({Run::Kind::kMarkup, std::string(html)});
}

void Sheet::verbatim(std::string_view text) {
  markup(escaped(text));
  gap();
}

void Sheet::gap() {
  passages_.back().push_back({Run::Kind::kGap, " | "});
}

void Sheet::end_passage() {
  passages_.emplace_back();
}

void Sheet::cited(const CellPlace& cell, std::string text, std::string_view citation) {
  passages_.back().push_back({Run::Kind::kCited, std::move(text), cell, std::string(citation)});
}

void Sheet::prose(std::string_view text) {
  std::size_t done = 0;
  for (std::size_t open = text.find("{{"); open != std::string_view::npos;
       open = text.find("{{", std::max(open + 1, done))) {
    if (!to_lower(trim(text.substr(open + 2, 10))).starts_with("value")) continue;
    const std::size_t close = text.find("}}", open);
    if (close == std::string_view::npos)
      throw Error(ErrorCode::kInvalidArgument,
                  "A {{value is not closed: " + abbreviate(text.substr(open)),
                  "End it with }} on the same line, with no Markdown inside.");
    const Directive value = Directive::parse(text.substr(open + 2, close - open - 2));
    passages_.back().push_back({Run::Kind::kProse, std::string(text.substr(done, open - done))});
    const CellPlace cell = find_cell(value, tables_);
    if (cell.table->cell(cell.row, cell.column).is_null())
      warn(fmt::format("{} of {} is NULL, and is shown as \"no value\".",
                       cell.table->name(cell.column), cell.table->receipt().id));
    std::string shown = show_cell(cell, value.option("format"));
    done = close + 2;
    if (text.substr(done).starts_with('%')) {
      const std::string name = to_lower(cell.table->name(cell.column));
      const auto number = cell.table->number(cell.row, cell.column);
      if (number && number->scale() > 0 &&
          number->digits.size() <= static_cast<std::size_t>(number->scale()) &&
          name.find("pct") == std::string::npos && name.find("percent") == std::string::npos)
        warn(fmt::format(
            "{} is shown as {}%. If it is a fraction, write format=percent in place of the sign.",
            name, shown));
      shown += text[done++];
    }
    cited(cell, std::move(shown), text.substr(open + 2, close - open - 2));
  }
  passages_.back().push_back({Run::Kind::kProse, std::string(text.substr(done))});
}

void Sheet::element(std::string_view tag, std::string_view text) {
  if (trim(text).empty()) return;
  end_passage();
  markup(fmt::format("<{}>", tag));
  prose(trim(text));
  markup(fmt::format("</{}>", tag.substr(0, tag.find(' '))));
  end_passage();
}

void Sheet::warn(std::string warning) {
  if (!contains(warnings_, warning)) warnings_.push_back(std::move(warning));
}

void Sheet::chart(const std::string& id, std::string_view caption, std::string_view source) {
  if (++placed_charts_ > kMaxCharts)
    throw Error(ErrorCode::kTooLarge, fmt::format("A report has at most {} charts.", kMaxCharts),
                "Split it.");
  Chart own = chart_store_.load(id, caller_);
  const ResultTable& table = tables_.get(own.result_id);
  Drawing drawing = draw(own, table);
  const bool is_number = own.type == "numberDisplay";
  markup(fmt::format(R"(<figure class="chart{}" data-chart="{}">)", is_number ? " number" : "",
                     own.id));
  element("figcaption", own.title);
  markup(is_number ? R"(<p class="value">)" : R"(<div class="plot"></div>)");
  if (is_number) {
    cited({&table, 0, drawing.value_column}, show_cell({&table, 0, drawing.value_column}));
    markup("</p>");
  }
  if (drawing.change_column) {
    const std::string_view direction = json::text_of(drawing.option.at("change").at("direction"));
    markup(fmt::format(R"(<p class="change {}">)", direction));
    cited({&table, 0, *drawing.change_column},
          (direction == "up" ? "+" : "") + show_cell({&table, 0, *drawing.change_column}));
    markup(" " + escaped(replace_all(table.name(*drawing.change_column), "_", " ")) + "</p>");
  }
  element(R"(p class="caption")", caption);
  element(R"(p class="source")", source);
  for (const std::string& notice : drawing.notices) {
    markup(R"(<p class="notice">)" + escaped(notice) + "</p>");
    warn(own.id + ": " + notice);
  }
  markup("</figure>");
  end_passage();
  if (std::ranges::none_of(charts_, [&](const auto& known) { return known.first.id == own.id; }))
    charts_.emplace_back(std::move(own), std::move(drawing.option));
}

// A figure may reach over several runs, as "**1.2** million" does. Its button is where its digits
// are.
void Sheet::write(const Passage& passage, const Evidence& evidence, Finished& page) {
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
      write_figure(cell_figure("cited", run.text, run.cell, run.citation), run.text, page);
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

Sheet::Finished Sheet::finish(std::vector<PassedClaim> claims) {
  const Evidence evidence(tables_, std::move(claims));
  Finished page;
  for (const Passage& passage : passages_) write(passage, evidence, page);
  for (const auto& [id, table] : tables_.all()) {
    if (table.receipt().truncated)
      warn(id + " was truncated, so it is not the query's whole answer.");
  }
  return page;
}

}  // namespace assay::reports
