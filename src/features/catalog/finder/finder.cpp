#include "features/catalog/finder/finder.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "features/catalog/finder/without_denied.h"
#include "query/policy/enforcer.h"
#include "query/warehouse/routed_source.h"

namespace assay::catalog {
namespace {

// A source that is down should not hold up what the others can tell.
constexpr double kPatienceSeconds = 10;

// The most that use can add, and the count of queries that earns half of it.
constexpr float kMostForUse = 0.3F;
constexpr float kHalfUse = 5;

std::string text_to_embed(const Entry& entry) {
  std::string text = fmt::format("{}. {} {} {}", replace_all(entry.name, "_", " "), entry.label,
                                 entry.synonyms, entry.description);
  for (const Column& column : entry.columns) text.append(" ").append(column.name);
  return text;
}

Error ambiguous(std::span<const Found> candidates) {
  std::vector<std::string> ids;
  for (const Found& each : candidates.first(std::min<std::size_t>(candidates.size(), 10)))
    ids.push_back(each.entry->id);
  return {ErrorCode::kInvalidArgument, "Several tables have that name.",
          "Give one of: " + join(ids, ", ") + "."};
}

}  // namespace

std::vector<std::pair<const Column*, float>> Ranking::columns_of(const Hit& hit) const {
  std::vector<std::pair<const Column*, float>> columns;
  for (std::size_t at = 0; at < column_scores.size(); ++at) {
    if (catalogs[at].get() != hit.catalog) continue;
    std::size_t next = hit.catalog->first_column(hit.catalog->position_of(*hit.entry));
    for (const Column& column : hit.entry->columns) {
      if (const float score = column_scores[at][next++]; score > 0)
        columns.emplace_back(&column, score);
    }
  }
  std::ranges::stable_sort(columns, std::greater(), [](const auto& each) { return each.second; });
  return columns;
}

bool Ranking::can_run(const Hit& hit) const {
  return hit.entry->is_executable && !contains(halted, hit.catalog);
}

bool Ranking::is_defined_in_sql(std::string_view metric) const {
  for (const auto& catalog : std::span(catalogs).last(metric_catalogs)) {
    const std::vector<const Entry*> named = catalog->named(metric);
    if (!named.empty()) return !named.front()->sql.empty();
  }
  return false;
}

Finder::Finder(const warehouse::Warehouse& warehouse, Inputs inputs)
    : warehouse_(warehouse), inputs_(std::move(inputs)), usage_(warehouse.receipts()) {
  for (const warehouse::Source& source : warehouse.sources()) live_.emplace_back(source);
}

std::shared_ptr<const Catalog> Finder::tables_of(const warehouse::Source& source,
                                                 const CallContext& context) {
  return std::ranges::find(live_, &source, [](const LiveCatalog& live) { return &live.source(); })
      ->current(context);
}

std::shared_ptr<const warehouse::PrivateTables> Finder::private_tables(
    const CallContext& context) const {
  return inputs_.dbt == nullptr ? std::make_shared<const warehouse::PrivateTables>()
                                : inputs_.dbt->private_tables(context);
}

std::shared_ptr<const Catalog> Finder::catalog_of(const dbt::Project& project,
                                                  const CallContext& context) const {
  const warehouse::Source& source = warehouse_.source(inputs_.dbt->source());
  const auto access = source.policy ? source.policy->access(context) : nullptr;
  if (!access || !access->restricts(source.name)) return project.catalog;
  if (const auto known = narrowed_.find(access->key()); known && known->first == project.catalog)
    return known->second;
  auto shown = without_denied(project.catalog, *access);
  narrowed_.keep(access->key(), {project.catalog, shown});
  return shown;
}

// A catalog that cannot be read becomes a warning, unless none can be read.
void Finder::gather(bool includes_sources, Ranking& ranking, const CallContext& context) {
  std::optional<Error> failure;
  const auto attempt = [&](std::string_view what,
                           const std::function<std::shared_ptr<const Catalog>()>& get) {
    try {
      ranking.catalogs.push_back(get());
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      ranking.warnings.push_back(fmt::format("{} was not searched. {}", what, error.what()));
      if (!failure) failure = error;
    }
  };
  if (inputs_.dbt != nullptr)
    attempt("The dbt project", [&] { return catalog_of(*inputs_.dbt->project(context), context); });
  if (!ranking.catalogs.empty()) ranking.warnings = inputs_.dbt->doubts(context);
  if (inputs_.synonyms != nullptr)
    std::ranges::move(inputs_.synonyms->problems(context), std::back_inserter(ranking.warnings));
  const bool has_others =
      inputs_.dbt != nullptr ||
      std::ranges::count(warehouse_.sources(), true, &warehouse::Source::is_listed) > 1;
  for (LiveCatalog& live : live_) {
    if (!warehouse::is_listed_for(live.source(), context) ||
        (inputs_.dbt != nullptr && !includes_sources))
      continue;
    attempt("The source " + live.source().name, [&] {
      auto tables = live.current(has_others ? context.with_timeout(kPatienceSeconds) : context);
      if (const auto unread =
              std::ranges::count(tables->entries(), false, &Entry::has_all_columns)) {
        ranking.warnings.push_back(fmt::format(
            "Tables of {} searched by name alone, since their columns have not been read: {}. "
            "describe_table reads them.",
            live.source().name, unread));
      }
      return tables;
    });
  }
  if (ranking.catalogs.empty() && failure) throw Error(*failure);
}

search::Query Finder::read(std::string_view text, std::span<const search::Index* const> indexes,
                           std::vector<const search::Thesaurus*> thesauri,
                           const CallContext& context) const {
  const auto own = inputs_.synonyms == nullptr ? nullptr : inputs_.synonyms->if_loaded(context);
  if (own) thesauri.push_back(own.get());
  return {text, indexes, thesauri};
}

std::vector<search::Scores> Finder::score(const std::string& text, Ranking& ranking,
                                          const CallContext& context) const {
  std::vector<search::Scores> scores;
  std::vector<const search::Index*> indexes;
  std::vector<const search::Thesaurus*> thesauri;
  for (const auto& catalog : ranking.catalogs) {
    indexes.push_back(&catalog->index());
    thesauri.push_back(&catalog->thesaurus());
    if (trim(text).empty()) scores.emplace_back(catalog->entries().size(), 1);
  }
  if (!scores.empty()) return scores;
  const search::Query query = read(text, indexes, thesauri, context);
  if (query.unknown_words() > 0)
    ranking.warnings.push_back(fmt::format(
        "No name or description has {} of the question's words, so check that a result fits.",
        query.unknown_words()));
  float best = 0;
  for (const auto& catalog : ranking.catalogs) {
    scores.push_back(score_entries(
        *catalog, query, ranking.column_scores.emplace_back(query.score(catalog->column_index()))));
    for (const float score : scores.back()) best = std::max(best, score);
  }
  std::vector<search::Embeddings::Documents> groups;
  for (const auto& catalog : ranking.catalogs) {
    search::Scores& own = scores[groups.size()];
    for (const Entry* named : catalog->named(trim(text)))
      own[catalog->position_of(*named)] += (3 * best) + 1;
    groups.push_back({catalog->vectors(),
                      [&catalog](std::size_t at) { return text_to_embed(catalog->at(at)); }, own});
  }
  if (inputs_.embeddings == nullptr) return scores;
  if (auto warning = inputs_.embeddings->blend(text, groups, context))
    ranking.warnings.push_back(std::move(*warning));
  return scores;
}

// A source's table may have become private since it was listed, or be a copy of one that has.
bool Finder::is_public(const Entry& entry, const CallContext& context) const {
  return entry.kind != Entry::Kind::kTable ||
         !warehouse_.is_hidden(entry.source, entry.table, context);
}

// A source's table gives way to its model, and a manifest's metric to the one that can be computed.
bool Finder::is_shown(const Entry& entry, const Ranking& ranking,
                      const CallContext& context) const {
  if (entry.kind == Entry::Kind::kMetric) {
    const auto has_it = [&](const auto& own) { return !own->named(entry.name).empty(); };
    // Only the semantic layer's go by their names alone.
    return entry.id == entry.name ||
           std::ranges::none_of(std::span(ranking.catalogs).last(ranking.metric_catalogs), has_it);
  }
  if (entry.kind != Entry::Kind::kTable || inputs_.dbt == nullptr) return true;
  const Entry* model = ranking.catalogs.front()->built_as(entry.table);
  const bool has_model =
      model != nullptr && model->kind != Entry::Kind::kTable && model->source == entry.source;
  return !has_model && is_public(entry, context);
}

Ranking Finder::search(const Question& question, const CallContext& context) {
  Ranking ranking;
  gather(question.includes_sources, ranking, context);
  if (question.includes_sources) add_metrics(ranking, context);
  rank(question, ranking, context);
  return ranking;
}

Ranking Finder::search_metrics(const std::string& text, const CallContext& context) {
  Ranking ranking;
  add_metrics(ranking, context);
  if (!ranking.catalogs.empty())
    rank({.text = text, .accepts = [](const Entry& /*entry*/) { return true; }}, ranking, context);
  return ranking;
}

void Finder::add_metrics(Ranking& ranking, const CallContext& context) const {
  if (!inputs_.metrics) return;
  Metrics metrics = inputs_.metrics(context);
  ranking.metric_catalogs = metrics.catalogs.size();
  ranking.halted = std::move(metrics.halted);
  std::ranges::move(metrics.catalogs, std::back_inserter(ranking.catalogs));
  std::ranges::move(metrics.warnings, std::back_inserter(ranking.warnings));
}

void Finder::rank(const Question& question, Ranking& ranking, const CallContext& context) {
  const std::vector<search::Scores> scores = score(question.text, ranking, context);
  const auto usage = usage_.counts();
  for (std::size_t group = 0; group < scores.size(); ++group) {
    const Catalog& catalog = *ranking.catalogs[group];
    ranking.hits.reserve(ranking.hits.size() + scores[group].size());
    for (const Entry& entry : catalog.entries()) {
      const float score = scores[group][catalog.position_of(entry)];
      if (score == 0 || !question.accepts(entry) || !is_shown(entry, ranking, context)) continue;
      const auto used =
          usage->empty() ? usage->end() : usage->find({entry.source, entry.table.text()});
      const std::size_t touches = used == usage->end() ? 0 : used->second;
      const auto use = static_cast<float>(touches);
      ranking.hits.push_back({&catalog, &entry,
                              score * entry.standing * (1 + (kMostForUse * use / (use + kHalfUse))),
                              touches});
    }
  }
  if (trim(question.text).empty()) {
    std::ranges::stable_sort(ranking.hits, std::greater(), &Hit::score);
  } else {
    rank_with_variety(ranking.hits);
  }
}

Found Finder::find(std::string_view name, const CallContext& context) {
  name = trim(name);
  Ranking all;
  // The project alone; then the sources too; then those afresh, since the table may be new.
  for (int round = inputs_.dbt == nullptr ? 1 : 0; round < 3; ++round) {
    if (round == 2) std::ranges::for_each(live_, &LiveCatalog::forget);
    all = {};
    gather(/*includes_sources=*/round > 0, all, context);
    for (const auto& catalog : all.catalogs) {
      std::vector<Found> candidates;
      for (const Entry* entry : catalog->named(name)) {
        if (is_public(*entry, context)) candidates.push_back({catalog, entry, all.warnings});
      }
      if (candidates.size() > 1) throw ambiguous(candidates);
      if (!candidates.empty()) return candidates.front();
    }
  }
  std::vector<std::string> names;
  for (const auto& catalog : all.catalogs) {
    for (const Entry& entry : catalog->entries()) {
      if (entry.has_rows() && is_public(entry, context)) names.push_back(entry.name);
    }
  }
  all.warnings.insert(all.warnings.begin(), names.empty() ? "system_status says what is served."
                                                          : nearest_hint(name, names));
  throw Error(ErrorCode::kNotFound, "There is no model or table of that name.",
              join(all.warnings, " "));
}

sql::TableName Finder::table_for(const warehouse::Source& source, const std::string& database,
                                 const std::string& name, const CallContext& context) const {
  if (inputs_.dbt != nullptr && inputs_.dbt->source() == source.name && database.empty()) {
    const auto project = inputs_.dbt->project_if_loaded(context);
    const auto catalog = project ? catalog_of(*project, context) : nullptr;
    const std::vector<const Entry*> models =
        catalog ? catalog->named(name) : std::vector<const Entry*>();
    if (models.size() == 1 && !models.front()->table.table.empty() &&
        !source.engine->has_table({source.database({}, context), name}, context) &&
        source.engine->has_table(models.front()->table, context))
      return models.front()->table;
  }
  return source.table(database, name, context);
}

std::optional<Found> Finder::documentation_of(const warehouse::Source& source,
                                              const sql::TableName& table,
                                              const CallContext& context) const {
  if (inputs_.dbt == nullptr || inputs_.dbt->source() != source.name) return std::nullopt;
  const auto project = inputs_.dbt->project_if_loaded(context);
  if (!project) return std::nullopt;
  const auto catalog = catalog_of(*project, context);
  if (const Entry* entry = catalog->built_as(table)) return Found{catalog, entry};
  // The manifest may be of another target, whose schema is not here.
  const std::vector<const Entry*> namesakes = catalog->named(table.table);
  if (namesakes.size() != 1 || !equals_ignoring_case(namesakes.front()->table.table, table.table) ||
      source.engine->has_table(namesakes.front()->table, context))
    return std::nullopt;
  return Found{catalog, namesakes.front()};
}

}  // namespace assay::catalog
