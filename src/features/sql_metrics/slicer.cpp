#include "features/sql_metrics/slicer.h"

#include <fmt/core.h>

#include <set>

#include "query/sql/text/edits.h"
#include "query/warehouse/copies/scratch.h"
#include "query/warehouse/inputs.h"

namespace assay::sql_metrics {
namespace {

constexpr const char* kSegment = "assay_segment";

std::string list_of(std::span<const snapshots::Grouping> by,
                    const std::function<std::string(const snapshots::Grouping&)>& spell) {
  std::vector<std::string> items;
  for (const snapshots::Grouping& grouping : by) items.push_back(spell(grouping));
  return join(items, ", ");
}

// The statement's own cubes and tables, and its parts of `using` in place of their tables.
std::vector<std::string> names_read_by(const warehouse::Admitted& query) {
  std::vector<std::string> names = query.tables();
  if (query.inputs() == nullptr) return names;
  names.resize(query.snapshots().size() + query.admission().tables.size());
  for (const warehouse::Input& input : query.inputs()->parts) names.push_back(input.name);
  return names;
}

}  // namespace

Slicer::Slicer(warehouse::QueryRequest whole, const engine::Dialect& runner,
               warehouse::QuerySession& session)
    : whole_(std::move(whole)),
      dialect_(runner),
      session_(session),
      text_(whole_.sql, session.warehouse().source(whole_.source).engine->dialect()),
      tables_(text_.table_uses()) {
  const std::vector<std::string> read =
      names_read_by(session_.warehouse().admit(whole_, session_.context()));
  const auto names = [](const sql::TableUse& use, const std::string& table) {
    return to_lower("." + table).ends_with(to_lower("." + use.name.text()));
  };
  // What is left is no WITH query, and no column after IN.
  std::set<std::string> qualified;
  for (const sql::TableUse& use : tables_) {
    if (!use.name.database.empty()) qualified.insert(use.name.table);
  }
  std::set<std::size_t> with_queries;
  std::erase_if(tables_, [&](const sql::TableUse& use) {
    const bool is_own = use.name.database.empty() && qualified.contains(use.name.table) &&
                        text_.defines(use.name.table);
    const bool goes = is_own || std::ranges::none_of(read, std::bind_front(names, use));
    if (goes && !use.is_in_condition) with_queries.insert(use.clause);
    return goes;
  });
  for (sql::TableUse& use : tables_)
    use.is_beside_query = use.is_beside_query || with_queries.contains(use.clause);
  // A table that went unfiltered would give every segment the whole.
  const bool are_all_found = std::ranges::all_of(read, [&](const std::string& table) {
    return warehouse::Scratch::is_snapshot(table.substr(table.find('.') + 1)) ||
           std::ranges::any_of(tables_,
                               [&](const sql::TableUse& use) { return names(use, table); });
  });
  std::erase_if(tables_, [](const sql::TableUse& use) { return use.is_in_condition; });
  takes_group_by_ = is_plain_aggregate();
  if (takes_group_by_ || (are_all_found && can_be_split())) find_dimensions();
}

// Filtering a table gives a segment's rows only where its join keeps no others, and where no
// subquery beside it is filtered too.
bool Slicer::can_be_split() const {
  for (std::size_t position = 0; position < text_.tokens().size(); ++position) {
    if (text_.at(position).is_any({"right", "full"}) && !text_.at(position + 1).is("("))
      return false;
  }
  return std::ranges::none_of(tables_, &sql::TableUse::is_beside_query);
}

bool Slicer::redefines(const std::string& column) const {
  for (std::size_t position = 1; position < text_.tokens().size(); ++position) {
    if (!equals_ignoring_case(text_.at(position).name, column)) continue;
    const sql::Token& before = text_.at(position - 1);
    if (before.is("as") ? !equals_ignoring_case(text_.at(position - 2).name, column)
                        : before.is_any({"end", ")"}))
      return true;
  }
  return false;
}

bool Slicer::is_plain_aggregate() const {
  if (!text_.at(0).is("select") || text_.at(1).is_any({"distinct", "all", "top"})) return false;
  bool is_in_where = false;
  for (const sql::Token& token : text_.tokens().subspan(1)) {
    if (token.is("over") || (token.is("select") && !is_in_where)) return false;

    if (token.depth > 0) continue;
    is_in_where = is_in_where || token.is("where");
    const bool is_within_group = token.is("group") && (&token - 1)->is("within");
    if (!is_within_group &&
        token.is_any({"group", "having", "order", "limit", "offset", "fetch", "union", "except",
                      "intersect", "window", "qualify", "settings"}))
      return false;
  }
  return true;
}

warehouse::QueryRequest Slicer::request_for(std::string sql, json::Object params) const {
  warehouse::QueryRequest request = whole_;
  request.sql = std::move(sql);
  request.params = std::move(params);
  request.lifts_row_ceiling = true;
  return request;
}

void Slicer::find_dimensions() {
  struct Seen {
    engine::Column column;
    std::vector<const sql::TableUse*> owners;
    bool is_fit = true;
  };
  std::vector<Seen> all;
  std::set<std::size_t> clauses;
  std::map<std::string_view, std::vector<engine::Column>> known;
  for (const sql::TableUse& use : tables_) {
    std::vector<engine::Column>& columns = known[use.text];
    if (columns.empty()) {
      warehouse::QueryRequest empty =
          request_for(fmt::format("SELECT * FROM {} LIMIT 0", use.text));
      empty.defers_receipt = true;
      columns = session_.run(std::move(empty), 1).receipt().columns;
      for (const engine::Column& column : columns) column_names_[use.text].push_back(column.name);
    }
    clauses.insert(use.clause);
    for (const engine::Column& column : columns) {
      auto seen =
          std::ranges::find(all, column.name, [](const Seen& each) { return each.column.name; });
      if (seen == all.end()) seen = all.insert(seen, {column});
      // In a join, a name that two tables have could mean either.
      seen->is_fit = seen->is_fit && seen->column.shape == column.shape &&
                     (takes_group_by_ || !use.is_optional) &&
                     std::ranges::count(seen->owners, use.clause, &sql::TableUse::clause) == 0;
      seen->owners.push_back(&use);
    }
  }
  for (const Seen& seen : all) {
    if (!seen.is_fit || seen.owners.size() != clauses.size() ||
        (!takes_group_by_ && redefines(seen.column.name)))
      continue;
    owners_[seen.column.name] = seen.owners;
    dimensions_.push_back(snapshots::Dimension::of(seen.column));
  }
}

std::string Slicer::grouped(std::span<const snapshots::Grouping> by) const {
  const std::string selected =
      list_of(by, [&](const snapshots::Grouping& each) { return each.selected(dialect_); });
  const std::string keys =
      list_of(by, [&](const snapshots::Grouping& each) { return each.sql(dialect_); });
  return fmt::format("SELECT {0}, {1} GROUP BY {2} ORDER BY {2}", selected,
                     text_.between(1, text_.tokens().size() - 1), keys);
}

const std::vector<const sql::TableUse*>& Slicer::owners_of(
    std::span<const snapshots::Grouping> by) const {
  const std::vector<const sql::TableUse*>& owners = owners_.at(by.front().column());
  for (const snapshots::Grouping& other : by) {
    if (owners_.at(other.column()) == owners) continue;
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format(
            "This metric is computed once for each segment, and {} and {} are of different tables.",
            by.front().column(), other.column()),
        "Slice by one at a time, or make a cube of the join.");
  }
  return owners;
}

// The dimensions' columns, from every table that has them.
std::string Slicer::all_rows(std::span<const snapshots::Grouping> by) const {
  std::set<std::string> columns;
  for (const snapshots::Grouping& grouping : by)
    columns.insert(dialect_.double_quote(grouping.column()));
  const std::string list = join(std::vector(columns.begin(), columns.end()), ", ");
  std::set<std::string> selects;
  for (const sql::TableUse* use : owners_of(by))
    selects.insert(fmt::format("SELECT {} FROM {}", list, use->text));
  return "(" + join(std::vector(selects.begin(), selects.end()), " UNION ALL ") + ") AS all_rows";
}

std::string Slicer::restricted(std::span<const snapshots::Grouping> by,
                               const std::string& condition) const {
  sql::Edits edits(whole_.sql);
  for (const sql::TableUse* use : owners_of(by)) {
    edits.replace(
        use->text,
        fmt::format("(SELECT * FROM {} WHERE {}){}", use->text, condition,
                    use->lacks_alias ? " AS " + dialect_.double_quote(use->name.table) : ""));
  }
  return edits.apply();
}

warehouse::ResultTable Slicer::by_segment(std::span<const snapshots::Grouping> by,
                                          std::span<const std::string> columns,
                                          std::size_t max_rows) {
  const auto as_text = [&](const snapshots::Grouping& each) {
    return dialect_.as_text(each.sql(dialect_));
  };
  warehouse::QueryRequest listing =
      request_for(fmt::format("SELECT DISTINCT {} FROM {}", list_of(by, as_text), all_rows(by)));
  listing.defers_receipt = true;
  const warehouse::ResultTable segments = session_.run(std::move(listing), kMaxSegments);
  if (segments.receipt().truncated) {
    throw Error(ErrorCode::kTooLarge,
                fmt::format("This metric is computed once for each segment, and there are more "
                            "than {}.",
                            kMaxSegments),
                "Choose a dimension with fewer values, or a coarser grain.");
  }

  json::Object params = whole_.params;
  std::string numbering;
  std::vector<std::string> parts;
  // With no rows there is no segment, and one that nothing matches gives the columns.
  for (std::size_t row = 0; row < std::max<std::size_t>(segments.size(), 1); ++row) {
    std::vector<std::string> tests;
    for (std::size_t at = 0; at < by.size(); ++at) {
      const std::string name = fmt::format("{}_{}_{}", kSegment, row, at);
      const json::Value& value = segments.cell(row, at);
      if (!value.is_null()) params[name] = value;
      tests.push_back(as_text(by[at]) +
                      (value.is_null() ? " IS NULL" : " = {" + name + ":String}"));
    }
    const std::string condition = join(tests, " AND ");
    numbering += fmt::format(" WHEN {} THEN {}", condition, row);
    parts.push_back(fmt::format("SELECT {} AS {}, own.* FROM ({}) AS own", row, kSegment,
                                restricted(by, condition)));
  }

  const auto name_of = [&](const snapshots::Grouping& each) {
    return dialect_.double_quote(each.name());
  };
  const auto selected = [&](const snapshots::Grouping& each) { return each.selected(dialect_); };
  warehouse::Admitted query = session_.admit(request_for(
      fmt::format(
          "SELECT {0}, {1} FROM (SELECT DISTINCT {2}, CASE{3} ELSE -1 END AS {4}_of FROM {5}) "
          "AS segments JOIN ({6}) AS figures ON {4}_of = {4} ORDER BY {0}",
          list_of(by, name_of), dialect_.columns_except("figures", columns, kSegment),
          list_of(by, selected), numbering, kSegment, all_rows(by), join(parts, " UNION ALL ")),
      std::move(params)));
  query.warn(
      "Each slice is the metric's SQL run on that segment's rows alone, in its subqueries and WITH "
      "queries too, "
      "but for those inside a condition.");
  return session_.run(query, max_rows);
}

warehouse::ResultTable Slicer::slice(std::span<const snapshots::Grouping> by,
                                     std::span<const std::string> columns, std::size_t max_rows) {
  for (const snapshots::Grouping& grouping : by) {
    if (!warehouse::position_of(columns, grouping.name()) &&
        !warehouse::position_of(columns, grouping.column()))
      continue;
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("{} is a column of the metric's own result, so it cannot be a dimension.",
                    grouping.column()));
  }
  warehouse::ResultTable rows =
      takes_group_by_ ? session_.run(request_for(grouped(by), whole_.params), max_rows)
                      : by_segment(by, columns, max_rows);
  std::set<std::string> keys;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (keys.insert(rows.key(row, 0, by.size())).second) continue;
    throw Error(ErrorCode::kQueryFailed, "For one segment, the metric gives more than one row.",
                "Its SQL must aggregate.");
  }
  return rows;
}

}  // namespace assay::sql_metrics
