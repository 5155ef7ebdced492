#include "features/semantic/layer/privacy.h"

#include "base/text.h"
#include "features/semantic/dbt/items.h"

namespace assay::semantic {
namespace {

using policy::Treatment;

// Which definitions read a private table, or what is denied, at any depth.
class Privacy {
 public:
  Privacy(const Model& model, const warehouse::PrivateTables& tables, const ViewOf& view_of)
      : model_(model), tables_(tables) {
    for (const Table& table : model.tables) {
      if (view_of && !table.relation.table.empty()) views_[&table] = view_of(table);
    }
    for (const Table& table : model.tables) {
      if (views_[&table].is_denied) known_[&table] = true;
      for (const Dimension& dimension : table.dimensions) {
        if (!is_right_with(dimension.sql, table, Treatment::kMask)) known_[&dimension] = true;
      }
    }
    for (const Metric& metric : model.metrics) {
      if (metric.table < model.tables.size() && !is_right(metric)) known_[&metric] = true;
    }
  }

  template <class Part>
  bool hides(const Part& part) {
    if (const auto known = known_.find(&part); known != known_.end()) return known->second;
    // A table's SQL may name its own alias.
    known_[&part] = false;
    return known_[&part] = reads_one(part);
  }

 private:
  // `own` is the table whose columns the SQL names without saying so.
  std::optional<Treatment> treatment_of(const Piece& piece, const Table& own, int depth = 0) {
    constexpr int kDeepest = 16;
    if (piece.kind == Piece::Kind::kDimension && depth < kDeepest) {
      const Table& table = model_.tables[piece.table];
      std::optional<Treatment> strictest;
      for (const Piece& each : table.dimensions[piece.index].sql.pieces)
        strictest = std::max(strictest, treatment_of(each, table, depth + 1));
      return strictest;
    }
    const bool is_own = piece.kind == Piece::Kind::kWord && piece.is_column;
    if (!is_own && piece.kind != Piece::Kind::kColumn) return std::nullopt;
    const auto& columns = views_[is_own ? &own : &model_.tables[piece.table]].columns;
    const auto found = columns.find(to_lower(piece.text));
    return found == columns.end() ? std::nullopt : std::optional(found->second);
  }

  // Nothing may be computed from a hidden column. It may stand alone, if it is hidden no further
  // than `bearable`.
  bool is_right_with(const Fragment& sql, const Table& own, std::optional<Treatment> bearable) {
    const auto is_filled = [](const Piece& piece) {
      return piece.kind != Piece::Kind::kText || !trim(piece.text).empty();
    };
    if (std::ranges::count_if(sql.pieces, is_filled) > 1) bearable.reset();
    return std::ranges::all_of(
        sql.pieces, [&](const Piece& piece) { return treatment_of(piece, own) <= bearable; });
  }

  bool is_right(const Metric& metric) {
    const Table& table = model_.tables[metric.table];
    std::optional<Treatment> bearable;
    if (metric.aggregation == Aggregation::kCount) bearable = Treatment::kMask;
    if (metric.aggregation == Aggregation::kCountDistinct) bearable = Treatment::kHash;
    return is_right_with(metric.sql, table, bearable) &&
           std::ranges::all_of(metric.filters, [&](const Fragment& filter) {
             return is_right_with(filter, table, std::nullopt);
           });
  }

  bool is_private(const sql::TableName& table) const {
    return !table.table.empty() && tables_.hides(table, /*in_any_database=*/true);
  }

  // A name after FROM or JOIN, or one with its database.
  bool names_one(std::string_view sql) const {
    const auto is_part = [](char c) { return is_word_char(c) || c == '.' || c == '"' || c == '`'; };
    for (std::string before; !sql.empty();) {
      const std::string_view word(sql.begin(), std::ranges::find_if_not(sql, is_part));
      sql.remove_prefix(std::max<std::size_t>(word.size(), 1));
      if (word.empty()) continue;
      const sql::TableName name = relation_named(word);
      if (is_one_of(before, {"from", "join"}) ? is_private(name)
                                              : tables_.hides(name, /*in_any_database=*/false))
        return true;
      before = to_lower(word);
    }
    return false;
  }

  bool reads_one(const Fragment& sql) {
    return names_one(sql.text) || std::ranges::any_of(sql.pieces, [&](const Piece& piece) {
             if (piece.kind == Piece::Kind::kMetricItem)
               return model_.metric(piece.text) != nullptr && hides(*model_.metric(piece.text));
             if (piece.kind == Piece::Kind::kMetric) return hides(model_.metrics[piece.index]);
             if (piece.path.empty() && piece.kind != Piece::Kind::kSource) return false;
             const Table& table = model_.tables[piece.table];
             return hides(table) ||
                    (piece.kind == Piece::Kind::kDimension && hides(table.dimensions[piece.index]));
           });
  }

  // Nobody knows what a faulty one reads.
  bool reads_one(const Table& table) {
    return table.is_faulty || is_private(table.relation) || reads_one(table.sql);
  }
  bool reads_one(const Dimension& dimension) { return reads_one(dimension.sql); }

  bool filters_by_one(const Fragment& filter, const Metric& metric) {
    return reads_one(filter) || std::ranges::any_of(filter.pieces, [&](const Piece& piece) {
             Faults unheard;
             const auto item = piece.kind == Piece::Kind::kItem
                                   ? dbt::resolve(model_, piece.text, std::array{&metric}, unheard)
                                   : std::nullopt;
             if (!item) return false;
             const auto routes =
                 dbt::routes(model_, model_.tables[metric.table], item->links, item->element);
             return !routes.empty() &&
                    std::ranges::any_of(routes.front().hops,
                                        [&](const auto& hop) { return hides(*hop.table); });
           });
  }

  bool reads_one(const Metric& metric) {
    const auto any_filter = [&](const std::vector<Fragment>& filters, const Metric& owner) {
      return std::ranges::any_of(
          filters, [&](const Fragment& filter) { return filters_by_one(filter, owner); });
    };
    return hides(model_.tables[metric.table]) || reads_one(metric.sql) ||
           any_filter(metric.filters, metric) ||
           std::ranges::any_of(metric.inputs, [&](const Input& input) {
             return hides(model_.metrics[input.metric]) ||
                    any_filter(input.filters, model_.metrics[input.metric]);
           });
  }

  const Model& model_;
  const warehouse::PrivateTables& tables_;
  std::map<const Table*, policy::TableView> views_;
  std::map<const Definition*, bool> known_;
};

void hide_definitions(Model& model, const warehouse::PrivateTables& tables, const ViewOf& view_of) {
  Privacy privacy(model, tables, view_of);
  const auto hide = [&](Definition& definition, bool is_hidden) {
    definition.description = tables.scrub(definition.description);
    definition.note = tables.scrub(definition.note);
    if (is_hidden) definition.is_public = definition.is_hidden_as_key = false;
  };
  for (Metric& metric : model.metrics) hide(metric, privacy.hides(metric));
  for (Table& table : model.tables) hide(table, privacy.hides(table));
  for (std::size_t at = 0; at < model.topics.size(); ++at) {
    Topic& topic = model.topics[at];
    hide(topic, !topic.is_view && privacy.hides(model.tables[at]));
    for (Member& member : topic.members) {
      const Table& table = model.tables[member.table];
      hide(member, privacy.hides(table) || (member.kind == Member::Kind::kMetric
                                                ? privacy.hides(model.metrics[member.index])
                                                : privacy.hides(table.dimensions[member.index])));
    }
  }
  std::erase_if(model.saved_queries, [&](const SavedQuery& saved) {
    return std::ranges::any_of(saved.metrics, [&](const std::string& name) {
      return model.metric(name) != nullptr && !model.metric(name)->is_public;
    });
  });
}

}  // namespace

Model without_denied(Model model, const ViewOf& view_of) {
  hide_definitions(model, {}, view_of);
  return model;
}

Model without_private_tables(Model model, const warehouse::PrivateTables& tables) {
  hide_definitions(model, tables, {});
  if (model.format == Model::Format::kCube) return model;
  // The other formats reach dimensions through the tables, and not through the topics.
  for (Table& table : model.tables) {
    std::erase_if(table.joins,
                  [&](const Join& join) { return !model.tables[join.target].is_public; });
    if (table.is_public) continue;
    Table emptied{{.is_public = false}};
    emptied.source = table.source;
    table = std::move(emptied);
  }
  return model;
}

}  // namespace assay::semantic
