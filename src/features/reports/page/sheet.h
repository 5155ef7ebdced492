#pragma once

#include "features/reports/charts/chart_store.h"
#include "features/reports/figures/calculator.h"
#include "features/reports/figures/passed_claim.h"
#include "features/reports/page/passage.h"

namespace assay::reports {

// A page's body in the making. Text is kept apart from markup until finish(), since a figure can be
// checked only when all that the page cites is known.
class Sheet {
 public:
  Sheet(Tables& tables, ChartStore& chart_store, Caller caller)
      : tables_(tables), chart_store_(chart_store), caller_(std::move(caller)) {}

  void markup(std::string_view html);
  // Adds text whose figures are checked, and in which each {{value:...}} and {{calc:...}} is filled
  // in. Throws INVALID_ARGUMENT for any other directive.
  void prose(std::string_view text);
  // Adds text as it is: no figure is checked, and nothing is filled in.
  void verbatim(std::string_view text);
  // Ends a paragraph, a card or a table's row. A passage's words tell which row its figures are of.
  void end_passage(claims::Text::Role next = claims::Text::Role::kProse);
  // Separates two texts of one passage.
  void gap();
  // Adds <`tag`>prose</tag> as a passage, unless the text is empty. `tag` may have attributes.
  void element(std::string_view tag, std::string_view text);

  void chart(const std::string& id, std::string_view caption = {}, std::string_view source = {});
  // Adds a figure that the server has worked out.
  void derived(const Derived& figure, std::string text);
  // Adds a result's warnings, under a chart or a table.
  void caveats(const ResultTable& table);
  // Keeps a table's entry for the page's data, and returns its place there. `figures` is how many
  // of its cells count as cited figures.
  std::size_t add_table(json::Object entry, std::size_t figures);
  const ResultTable& cite(const std::string& result_id) { return tables_.get(result_id); }
  void warn(std::string warning);

  // The charts that the page places, each once and in order, with their ECharts options.
  const std::vector<std::pair<Chart, json::Object>>& charts() const { return charts_; }
  const json::Array& table_entries() const { return table_entries_; }
  const Tables& tables() const { return tables_; }
  Calculator& calculator() { return calculator_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  // What the reader must know of its calcs.
  const std::vector<std::string>& limitations() const { return limitations_; }

  CheckedText finish(std::vector<PassedClaim> claims);

 private:
  void cited(const CellPlace& cell, std::string text, std::string_view citation = {});
  // Each is given what stood in the braces, and "%" if that sign follows them.
  void fill_in_value(std::string_view written, std::string_view sign);
  void fill_in_calc(std::string_view written, std::string_view sign);

  Tables& tables_;
  ChartStore& chart_store_;
  Caller caller_;
  std::vector<Passage> passages_ = {{}};
  std::vector<std::pair<Chart, json::Object>> charts_;
  std::size_t placed_charts_ = 0;
  Calculator calculator_{tables_};
  json::Array table_entries_;
  std::size_t table_cells_ = 0;
  std::size_t table_figures_ = 0;
  std::vector<std::string> warnings_;
  std::vector<std::string> limitations_;
};

}  // namespace assay::reports
