#include "features/reports/page/sheet.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/reports/figures/additivity.h"
#include "features/reports/figures/format.h"
#include "features/reports/page/blocks.h"
#include "features/reports/page/caveats.h"
#include "features/reports/page/html.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxCharts = 100;
constexpr std::size_t kMaxTables = 100;
constexpr std::size_t kMaxTableCells = 100'000;

// The name of the directive that `text` starts with. Empty for other uses of braces, such as the
// array {{1,2},{3,4}}.
std::string directive_name(std::string_view text) {
  constexpr std::size_t kLongestName = 60;
  text = trim(text.substr(2, kLongestName));
  const std::string_view name = text.substr(0, text.find_first_of(": \t\r\n}"));
  const std::string_view word = name.substr(name.starts_with('/') ? 1 : 0);
  const bool is_word =
      !word.empty() && is_letter(word.front()) &&
      std::ranges::all_of(word, [](char c) { return is_word_char(c) || c == '-'; });
  return is_word && !text.substr(name.size()).starts_with("},") ? to_lower(name) : "";
}

Error unfit_directive(const std::string& name, std::string_view written) {
  if (Blocks::knows({name}))
    return {ErrorCode::kInvalidArgument, abbreviate(written) + " cannot stand here.",
            "Put it on a line of its own in the report's Markdown."};
  return {ErrorCode::kInvalidArgument, abbreviate(written) + " is no directive.",
          "The directives are value, calc, " + Blocks::names() +
              ". To show double braces as text, put them in backticks."};
}

// A fraction before a typed percent sign is a hundred times too small.
bool looks_like_fraction(const Decimal& number) {
  return number.scale() > 0 && number.integer_digits() == 0;
}

}  // namespace

void Sheet::markup(std::string_view html) {
  passages_.back().runs.push_back({Run::Kind::kMarkup, std::string(html)});
}

void Sheet::verbatim(std::string_view text) {
  markup(escaped(text));
  gap();
}

void Sheet::gap() {
  passages_.back().runs.push_back({Run::Kind::kGap, " | "});
}

void Sheet::end_passage(claims::Text::Role next) {
  passages_.push_back({next});
}

void Sheet::cited(const CellPlace& cell, std::string text, std::string_view citation) {
  passages_.back().runs.push_back(
      {Run::Kind::kCited, std::move(text), cell, std::string(citation)});
}

void Sheet::derived(const Derived& figure, std::string text) {
  Run run{Run::Kind::kCited, std::move(text)};
  run.figure = figure.figure(run.text);
  passages_.back().runs.push_back(std::move(run));
}

void Sheet::fill_in_value(std::string_view written, std::string_view sign) {
  const Directive value = Directive::parse(written);
  const CellPlace cell = find_cell(value, tables_);
  if (cell.table->cell(cell.row, cell.column).is_null())
    warn(fmt::format("{} of {} is NULL, and is shown as \"no value\".",
                     cell.table->name(cell.column), cell.table->receipt().id));
  const std::string shown = show_cell(cell, value.option("format"));
  const std::string name = to_lower(cell.table->name(cell.column));
  const auto number = cell.table->number(cell.row, cell.column);
  if (!sign.empty() && number && looks_like_fraction(*number) &&
      name.find("pct") == std::string::npos && name.find("percent") == std::string::npos)
    warn(fmt::format(
        "{} is shown as {}%. If it is a fraction, write format=percent in place of the sign.", name,
        shown));
  cited(cell, shown + std::string(sign), written);
}

void Sheet::fill_in_calc(std::string_view written, std::string_view sign) {
  std::string_view rest = trim(trim(written).substr(std::string_view("calc").size()));
  consume(rest, ":");
  const Derived figure = calculator_.work_out(rest);
  const Directive options = Directive::parse("calc:" + std::string(rest));
  const std::string format = options.option("format");
  if (!options.words.empty() || options.options.size() > (format.empty() ? 0U : 1U))
    throw Error(ErrorCode::kInvalidArgument,
                "Only format may follow a calc's formula, and not " + abbreviate(rest) + ".",
                "Choose a row after its column, as in revenue[region=EU].");
  const bool is_bare_ratio =
      contains(figure.formula, '/') && figure.formula.find("100") == std::string::npos;
  if (!sign.empty() && is_bare_ratio && looks_like_fraction(figure.value))
    warn(
        fmt::format("{} is shown as {}%. If it is a fraction, write format=percent in place of "
                    "the sign.",
                    abbreviate(written), format_number(figure.value, format)));
  const std::string shown =
      format_number(figure.value, figure.is_percentage ? unscaled(format) : format) +
      std::string(sign);
  for (const json::Value& operand : figure.operands) {
    if (json::member(operand, "rows").is_null()) continue;
    const ResultTable& table = tables_.get(std::string(json::text_of(operand.at("result_id"))));
    if (!may_be_first_rows(table)) continue;
    std::string caveat = fmt::format(
        "The figure {} is worked out from only the {} rows that its query's LIMIT kept.", shown,
        table.size());
    if (!contains(limitations_, caveat)) limitations_.push_back(std::move(caveat));
  }
  derived(figure, shown);
}

void Sheet::prose(std::string_view text) {
  const std::size_t last_close = text.rfind("}}");
  std::size_t done = 0;
  for (std::size_t open = text.find("{{"); open != std::string_view::npos;
       open = text.find("{{", std::max(open + 1, done))) {
    const std::string name = directive_name(text.substr(open));
    const bool is_inline = is_one_of(name, {"value", "calc"});
    const bool is_closed = last_close != std::string_view::npos && last_close > open;
    if (!is_closed && (is_inline || Blocks::knows({name})))
      throw Error(ErrorCode::kInvalidArgument,
                  "A {{" + name + " is not closed: " + abbreviate(text.substr(open)),
                  "End it with }} on the same line, with no Markdown inside.");
    if (name.empty() || !is_closed) continue;
    const std::size_t close = text.find("}}", open);
    if (!is_inline) throw unfit_directive(name, text.substr(open, close + 2 - open));
    passages_.back().runs.push_back(
        {Run::Kind::kProse, std::string(text.substr(done, open - done))});
    const std::string_view written = text.substr(open + 2, close - open - 2);
    const std::string_view sign = text.substr(close + 2).starts_with('%') ? "%" : "";
    if (name == "value") {
      fill_in_value(written, sign);
    } else {
      fill_in_calc(written, sign);
    }
    done = close + 2 + sign.size();
  }
  passages_.back().runs.push_back({Run::Kind::kProse, std::string(text.substr(done))});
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
    const CellPlace cell{&table, 0, drawing.measures.front()};
    cited(cell, show_cell(cell, drawing.number_format));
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
  caveats(table);
  markup("</figure>");
  end_passage();
  if (std::ranges::none_of(charts_, [&](const auto& known) { return known.first.id == own.id; }))
    charts_.emplace_back(std::move(own), std::move(drawing.option));
}

void Sheet::caveats(const ResultTable& table) {
  for (const std::string& caveat : caveats_of(table))
    markup(R"(<p class="caveat">)" + escaped(caveat) + "</p>");
}

std::size_t Sheet::add_table(json::Object entry, std::size_t figures) {
  table_cells_ += entry.at("rows").as_array().size() * entry.at("columns").as_array().size();
  if (table_entries_.size() == kMaxTables || table_cells_ > kMaxTableCells)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("A report has at most {} tables, with {} cells in all.", kMaxTables,
                            kMaxTableCells),
                "Split it, or give the reader a file by export_query.");
  table_figures_ += figures;
  table_entries_.emplace_back(std::move(entry));
  return table_entries_.size() - 1;
}

CheckedText Sheet::finish(std::vector<PassedClaim> claims) {
  CheckedText page = write_passages(passages_, tables_, std::move(claims));
  page.counts["cited"] += table_figures_;
  for (const auto& [id, table] : tables_.all()) {
    if (table.receipt().truncated)
      warn(id + " was truncated, so it is not the query's whole answer.");
  }
  return page;
}

}  // namespace assay::reports
