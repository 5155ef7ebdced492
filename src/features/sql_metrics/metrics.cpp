#include "features/sql_metrics/metrics.h"

#include "base/calendar/instant.h"
#include "base/time.h"
#include "features/sql_metrics/model_evaluation.h"

namespace assay::sql_metrics {

std::vector<std::shared_ptr<const catalog::Catalog>> Metrics::model_catalogs(
    const CallContext& context) const {
  std::vector<std::shared_ptr<const catalog::Catalog>> catalogs;
  for (const auto& loaded : runner_.layer().current(runner_.warehouse().timed(context)).all)
    catalogs.push_back(loaded->metrics);
  return catalogs;
}

std::optional<std::string> Metrics::model_metric(std::string_view name,
                                                 const CallContext& context) const {
  for (const auto& catalog : model_catalogs(context)) {
    const auto named = catalog->named(trim(name));
    if (!named.empty()) return named.front()->name;
  }
  return std::nullopt;
}

std::string Metrics::name_of(std::string_view name, const CallContext& context) const {
  if (const auto version = definitions_.find(snapshots::Kind::kMetric, name)) return version->name;
  if (auto own = model_metric(name, context)) return std::move(*own);
  std::vector<std::string> names;
  for (const auto& catalog : model_catalogs(context)) {
    for (const catalog::Entry& entry : catalog->entries()) names.push_back(entry.name);
  }
  throw definitions_.missing(snapshots::Kind::kMetric, name, std::move(names));
}

std::string Metrics::past_name_of(std::string_view name, const CallContext& context) const {
  return definitions_.is_retired(snapshots::Kind::kMetric, name) ? to_lower(trim(name))
                                                                 : name_of(name, context);
}

std::unique_ptr<Evaluation> Metrics::open(const Question& question,
                                          warehouse::QuerySession& session,
                                          std::int64_t now) const {
  Conditions conditions{question.params, read_instant("as_of", question.as_of),
                        read_instant("def_as_of", question.def_as_of),
                        now == 0 ? unix_milliseconds() : now};
  if (!definitions_.find(snapshots::Kind::kMetric, question.name)) {
    return evaluate_model_metric(runner_, name_of(question.name, session.context()),
                                 std::move(conditions), session);
  }
  snapshots::Version version =
      definitions_.get(snapshots::Kind::kMetric, question.name, conditions.def_as_of);
  return std::make_unique<SqlEvaluation>(definitions_, resolver_, std::move(version),
                                         std::move(conditions), session);
}

std::unique_ptr<SqlEvaluation> Metrics::open_draft(snapshots::Version version,
                                                   warehouse::QuerySession& session) const {
  return std::make_unique<SqlEvaluation>(definitions_, resolver_, std::move(version),
                                         Conditions{.now = unix_milliseconds(), .is_trial = true},
                                         session);
}

std::shared_ptr<const catalog::Catalog> Metrics::catalog() {
  const std::int64_t count = definitions_.count(snapshots::Kind::kMetric);
  const std::scoped_lock lock(mutex_);
  if (count == catalog_count_) return catalog_;
  std::vector<catalog::Entry> entries;
  for (const snapshots::Version& version : definitions_.all(snapshots::Kind::kMetric)) {
    const snapshots::Definition definition = snapshots::Definition::read(version.body);
    catalog::Entry& entry =
        entries.emplace_back(catalog::Entry{.kind = catalog::Entry::Kind::kMetric,
                                            .id = version.name,
                                            .name = version.name,
                                            .source = definition.source,
                                            .description = definition.description,
                                            .sql = definition.sql,
                                            .is_executable = true});
    for (const std::string& dimension : definition.dimensions) entry.columns.push_back({dimension});
  }
  catalog_ = std::make_shared<const catalog::Catalog>(std::move(entries));
  catalog_count_ = count;
  return catalog_;
}

}  // namespace assay::sql_metrics
