#include "features/reports/page/page.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "features/reports/page/caveats.h"
#include "features/reports/page/html.h"
#include "features/reports/page/markdown.h"

namespace assay::reports {
namespace {

using Layout = Draft::Layout;

// Escaped text has no "<", so no author can write this.
constexpr std::string_view kTallyPlace = "<tally>";

void write_masthead(Sheet& sheet, const Draft& draft, const std::string& timestamp) {
  sheet.markup(R"(<header class="masthead">)");
  sheet.element(R"(p class="category")", draft.category);
  sheet.element("h1", draft.title);
  sheet.element(R"(p class="deck")", draft.deck);
  const std::string authors =
      draft.authors.empty() ? "" : escaped(join(draft.authors, ", ")) + " · ";
  sheet.markup(draft.published.empty()
                   ? fmt::format(R"(<p class="byline">{}<time datetime="{}">{}</time></p>)",
                                 authors, timestamp, timestamp.substr(0, 10))
                   : fmt::format(R"(<p class="byline">{}<time>{}</time></p>)", authors,
                                 escaped(draft.published)));
  sheet.markup(kTallyPlace);
  if (is_inline_image(draft.hero_image)) {
    sheet.markup(fmt::format(R"(<img class="hero" src="{}" alt="">)", escaped(draft.hero_image)));
  } else if (!draft.hero_image.empty()) {
    write_image(sheet, draft.hero_image, "", /*is_full_bleed=*/false);
  }
  if (!draft.hero_chart.empty()) sheet.chart(draft.hero_chart);
  sheet.markup("</header>");
}

void write_summary(Sheet& sheet, const Draft& draft) {
  if (!draft.cards.empty()) sheet.markup(R"(<dl class="cards">)");
  for (const Draft::Card& card : draft.cards) {
    sheet.end_passage();
    sheet.markup(R"(<div class="card">)");
    for (const auto& [tag, text] :
         {std::pair("dt", &card.label), std::pair(R"(dd class="value")", &card.value),
          std::pair(R"(dd class="hint")", &card.hint)}) {
      if (text->empty()) continue;
      sheet.markup(fmt::format("<{}>", tag));
      sheet.prose(*text);
      sheet.markup(text == &card.label ? "</dt>" : "</dd>");
      sheet.gap();
    }
    sheet.markup("</div>");
  }
  if (!draft.cards.empty()) sheet.markup("</dl>");
  if (draft.takeaways.empty()) return;
  sheet.markup(fmt::format(R"(<aside class="takeaways"><h2>{}</h2><ul>)",
                           draft.layout == Layout::kStory ? "Key points" : "Key takeaways"));
  for (const std::string& point : draft.takeaways) sheet.element("li", point);
  sheet.markup("</ul></aside>");
}

std::string limitations_html(const std::vector<std::string>& limitations) {
  if (limitations.empty()) return {};
  std::string html = R"(<section class="limitations"><h2>Known limitations</h2><ul>)";
  for (const std::string& limitation : limitations) html += "<li>" + escaped(limitation) + "</li>";
  return html + "</ul></section>";
}

// The reader sees apart the unverified figures that are known to be wrong.
std::string tally_html(const CheckedText& text) {
  std::map<std::string, std::size_t> counts = text.counts;
  for (const json::Value& figure : text.figures) {
    if (json::member(figure, "verdict") != "contradicted") continue;
    --counts["unverified"];
    ++counts["contradicted"];
  }
  std::string tally;
  const auto add = [&](const char* kind) {
    if (counts[kind] > 0)
      tally += fmt::format(R"(<span class="{0}">{1} {0}</span> )", kind, counts[kind]);
  };
  std::ranges::for_each(kFigureKinds, add);
  add("contradicted");
  return tally.empty() ? "" : R"(<p class="tally">)" + tally + "</p>";
}

// A result that is only cited gives the page its cited rows and no more.
json::Object result_entry(const warehouse::ResultTable& table, bool with_rows) {
  const warehouse::Receipt& receipt = table.receipt();
  json::Object entry = {
      {"sql", receipt.sql},
      {"params", receipt.params},
      {"source", receipt.source},
      {"database", receipt.database},
      {"created_at", format_instant(receipt.created_at)},
      {"tables", json::strings(receipt.tables)},
      {"columns", warehouse::column_fields(receipt.columns, &engine::Column::name)},
      {"types", warehouse::column_fields(receipt.columns, &engine::Column::type)},
      {"row_count", receipt.row_count},
      {"truncated", receipt.truncated},
      {"warnings", json::strings(receipt.warnings)},
      {"sha256", receipt.sha256}};
  if (!receipt.inputs.empty()) entry["using"] = receipt.inputs;
  if (!receipt.table_options.empty()) entry["table_options"] = receipt.table_options;
  if (!receipt.rules.empty()) entry["rules"] = json::strings(receipt.rules);
  if (with_rows) entry["rows"] = table.rows();
  return entry;
}

// The title as a title bar shows it, with its values filled in.
std::string plain_title(std::string_view html) {
  const std::size_t start = html.find("<h1>");
  std::string title;
  bool is_in_tag = false;
  for (const char c :
       start == std::string_view::npos ? "" : html.substr(start, html.find("</h1>") - start)) {
    if (!is_in_tag && c != '<') title += c;
    is_in_tag = c == '<' || (is_in_tag && c != '>');
  }
  for (const auto& [entity, sign] : {std::pair("&lt;", "<"), std::pair("&gt;", ">"),
                                     std::pair("&quot;", "\""), std::pair("&amp;", "&")})
    title = replace_all(title, entity, sign);
  return title;
}

}  // namespace

Page make_page(const Draft& draft, Sheet sheet, const Tables& tables, const json::Array& claims,
               const Review& review) {
  const auto layout = static_cast<std::size_t>(draft.layout);
  const std::string timestamp = format_instant(unix_milliseconds());
  for (const std::string& id : draft.result_ids) sheet.cite(id);
  sheet.markup(fmt::format(R"(<article class="report {}">)",
                           std::array{"dashboard", "research", "story", "answer"}.at(layout)));
  if (draft.layout != Layout::kAnswer) write_masthead(sheet, draft, timestamp);
  write_summary(sheet, draft);
  sheet.markup("<main>");
  Blocks blocks(sheet);
  write_markdown(sheet, blocks, draft.markdown, draft.footnotes);
  if (!draft.action_label.empty()) write_action(sheet, draft.action_label, draft.action_link);

  std::vector<Chart> charts;
  json::Object options;
  json::Object queries;
  for (const auto& [chart, option] : sheet.charts()) {
    charts.push_back(chart);
    if (chart.type != "numberDisplay") options[chart.id] = option;
    queries[chart.id] = json::Object{
        {"result_id", chart.result_id}, {"title", chart.title}, {"chart_type", chart.type}};
  }
  std::vector<std::string> limitations = review(charts, blocks.has_grid());

  CheckedText finished = sheet.finish(supported_claims(claims, tables));
  // A verified figure's results are the report's too, so that they are run again with it.
  for (const json::Value& figure : finished.figures) {
    const json::Value& claim = json::member(figure, "claim");
    if (claim.is_null()) continue;
    for (const json::Value& id : claim.at("result_ids").as_array())
      sheet.cite(std::string(json::text_of(id)));
  }
  limitations.insert(limitations.end(), sheet.limitations().begin(), sheet.limitations().end());
  // An answer is only charts, and each has its caveats under it.
  if (draft.layout != Layout::kAnswer) add_caveats(tables, limitations);
  finished.html += limitations_html(limitations) + "</main></article>";
  Page page{.unverified = std::move(finished.unverified),
            .warnings = sheet.warnings(),
            .limitations = std::move(limitations)};
  page.figure_counts = finished.counts_by_kind();
  json::Object results;
  for (const auto& [id, table] : tables.all()) {
    if (std::ranges::count(charts, id, &Chart::result_id) == 0)
      results[id] = result_entry(table, false);
  }
  // In the page's order, since results that were made together have their ids in any.
  for (const Chart& chart : charts) {
    if (const auto found = tables.all().find(chart.result_id); found != tables.all().end())
      results[chart.result_id] = result_entry(found->second, true);
  }
  page.data = {{"title", plain_title(finished.html)},
               {"timestamp", timestamp},
               {"presentation_mode",
                std::array{"report", "research", "scrollytelling", "visual_answer"}.at(layout)},
               {"body_html", replace_all(finished.html, kTallyPlace, tally_html(finished))}};
  page.data["charts"] = std::move(options);
  page.data["queries"] = std::move(queries);
  page.data["tables"] = sheet.table_entries();
  page.data["results"] = std::move(results);
  page.data["figures"] = std::move(finished.figures);
  return page;
}

}  // namespace assay::reports
