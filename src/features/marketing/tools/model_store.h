#pragma once

#include "features/marketing/check.h"
#include "features/reports/table.h"
#include "features/reports/tools/context.h"
#include "platform/store/versioned_json_store.h"
#include "server/mcp/item.h"

namespace assay::marketing {

// Each caller's fitted models and attributions, and what their reviews said. Thread-safe.
class ModelStore {
 public:
  ModelStore(store::Store& store, reports::ReportContext& reports)
      : models_(store, "measure"), reports_(reports) {}

  reports::ReportContext& reports() const { return reports_; }

  void keep(const std::string& id, const json::Object& analysis, const Caller& owner) {
    models_.create(id, analysis, owner);
  }
  // Throws NOT_FOUND, or NOT_ALLOWED once its tables have become private. `prefix` is that of its
  // kind's ids.
  json::Record open(const std::string& id, std::string_view prefix, const mcp::Call& call) const;
  // The latest review stands. An attribution is reviewed `against` one model.
  void record_review(const std::string& id, const std::string& against, bool has_passed,
                     const Caller& caller);
  static bool has_passed(const json::Record& analysis, const std::string& against = {});
  // Whether the newest analysis of that kind has passed a review since `time`.
  bool has_newest_passed(std::string_view prefix, std::int64_t time, const Caller& caller) const;

  // Throws GATE_UNMET for a report that cites what no review has passed. Returns its limitations.
  std::vector<std::string> admit_report(const reports::Tables& tables, const Caller& caller) const;

 private:
  store::VersionedJsonStore models_;
  reports::ReportContext& reports_;
};

inline constexpr std::string_view kModelPrefix = "mmm_";
inline constexpr std::string_view kAttributionPrefix = "mta_";

// The tables and charts that one call makes. Each has a receipt that never expires.
class CallOutputs {
 public:
  // `origin` is the receipt of the rows that they were computed from.
  CallOutputs(reports::ReportContext& reports, std::string analysis, const char* tool,
              warehouse::Receipt origin, mcp::Call& call)
      : reports_(reports),
        analysis_(std::move(analysis)),
        tool_(tool),
        origin_(std::move(origin)),
        call_(call) {}

  // Each row is an object with the same keys. Returns the result's id.
  std::string table(const char* name, const json::Array& rows);
  void chart(const char* name, reports::Chart chart);
  // Adds result_ids, and chart_ids.
  void add_to(json::Object& reply) const;

 private:
  reports::ReportContext& reports_;
  std::string analysis_;
  const char* tool_;
  warehouse::Receipt origin_;
  mcp::Call& call_;
  json::Object results_;
  json::Object charts_;
};

// What an analysis keeps of its origin, for the tables and charts of later calls.
json::Object write_origin(const warehouse::Receipt& origin);
warehouse::Receipt read_origin(const json::Record& analysis);

// `number` to twelve digits, which hides the noise of sums. Null for what is not finite.
json::Value figure(double number);
double number_at(const json::Value& object, std::string_view key);

// A review's reply: {verdict, checks, fixes, review_markdown}
json::Object verdict_of(std::span<const Check> checks);

}  // namespace assay::marketing
