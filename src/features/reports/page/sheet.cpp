#include "features/reports/page/sheet.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/reports/page/html.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxCharts = 100;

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

CheckedText Sheet::finish(std::vector<PassedClaim> claims) {
  CheckedText page = write_passages(passages_, tables_, std::move(claims));
  for (const auto& [id, table] : tables_.all()) {
    if (table.receipt().truncated)
      warn(id + " was truncated, so it is not the query's whole answer.");
  }
  return page;
}

}  // namespace assay::reports
