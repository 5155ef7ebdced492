#include "query/warehouse/privacy_filter.h"

#include <set>

namespace assay::warehouse {
namespace {

using sql::TableName;

// Whether `is_found` holds for `start` or for a table that `edges` lead to from it. They are
// followed only from the tables that `leads_on` accepts.
bool reaches(const TableName& start, const std::multimap<TableName, TableName>& edges,
             const std::function<bool(const TableName&)>& is_found,
             const std::function<bool(const TableName&)>& leads_on) {
  std::set<TableName> seen = {start};
  for (std::vector<TableName> open = {start}; !open.empty();) {
    const TableName table = std::move(open.back());
    open.pop_back();
    if (is_found(table)) return true;
    if (!leads_on(table)) continue;
    for (auto [edge, end] = edges.equal_range(table); edge != end; ++edge) {
      if (seen.insert(edge->second).second) open.push_back(edge->second);
    }
  }
  return false;
}

}  // namespace

bool PrivateTableSet::is_listed(const TableName& table) const {
  return !table.database.empty() && table.database != scope_->scratch &&
         listed_->hides(table, is_dbt_source_);
}

bool PrivateTableSet::is_part_of_listed(const TableName& table) const {
  return reaches(table, dependencies_->parents, std::bind_front(&PrivateTableSet::is_listed, this),
                 [](const TableName&) { return true; });
}

bool PrivateTableSet::operator()(const TableName& table) const {
  if (lacks_dependencies_ && !is_listed(table) && !listed_->is_public_model(table) &&
      !sql::is_constant_table(table)) {
    throw UnknownDependencies(
        ErrorCode::kUnavailable,
        "The source has not answered since this server started, so it is not known which of its "
        "tables read a private model.",
        "Call again when the source is back. system_status says what is wrong.");
  }
  return gets_private_rows(table, /*follows_unseen_views=*/true);
}

Error PrivateTableSet::refusal(const TableName& table) const {
  if (gets_private_rows(table, /*follows_unseen_views=*/false)) return private_table();
  return {ErrorCode::kNotAllowed,
          "A materialized view that the source's account cannot see reads a private model, and "
          "may fill that table.",
          "The operator can run GRANT SHOW TABLES ON *.* for the account, so that assay sees which "
          "table it fills. Public dbt models may be read meanwhile."};
}

bool PrivateTableSet::gets_private_rows(const TableName& table, bool follows_unseen_views) const {
  if (!dependencies_) return is_listed(table);
  // A view would otherwise open a catalog, or a table of samples, that is closed.
  const auto is_closed = [&](const TableName& read) {
    return listed_->is_closed(read) ||
           (scope_->is_closed(read.database) && !sql::is_constant_table(read));
  };
  return reaches(
      table, dependencies_->reads,
      [&](const TableName& each) {
        return is_part_of_listed(each) || each == Dependencies::any_table() ||
               (each != table && is_closed(each));
      },
      [&](const TableName& each) {
        return each == Dependencies::unseen_views() ? follows_unseen_views
                                                    : !listed_->is_public_model(each);
      });
}

PrivacyFilter::PrivacyFilter(const Source& source, PrivateTablesNow tables, bool is_dbt_source)
    : tables_(std::move(tables)),
      is_dbt_source_(is_dbt_source),
      scope_(source.scope),
      reader_(make_dependency_reader(source)) {}

std::shared_ptr<const PrivateTables> PrivacyFilter::listed(const CallContext& context) const {
  auto tables = tables_(context);
  *scope_.closes_catalogs = !tables->empty();
  return tables;
}

PrivateTableSet PrivacyFilter::by_name(const CallContext& context) const {
  PrivateTableSet hidden;
  hidden.listed_ = listed(context);
  hidden.scope_ = &scope_;
  hidden.is_dbt_source_ = is_dbt_source_;
  if (!is_dbt_source_ || hidden.listed_->is_known) return hidden;
  throw Error(ErrorCode::kUnavailable,
              "The dbt manifest has never loaded, so it is not known which models are private. "
              "This source is closed until it loads.",
              "system_status says why. Mend the manifest, or unset ASSAY_DBT_MANIFEST.");
}

PrivateTableSet PrivacyFilter::now(std::span<const TableName> tables,
                                   const CallContext& context) const {
  PrivateTableSet hidden = by_name(context);
  if (!hidden.listed_->empty()) hidden.dependencies_ = reader_->read(tables, context);
  return hidden;
}

PrivateTableSet PrivacyFilter::cached(const CallContext& context) const {
  PrivateTableSet hidden = by_name(context);
  if (hidden.listed_->empty()) return hidden;
  const std::string& role = context.database_role();
  hidden.dependencies_ = recent_.get(role, [&] {
    try {
      last_good_.keep(role, reader_->read({}, context.with_timeout(kCacheSeconds)));
    } catch (const Error&) {
      // Copies still answer while their source is down.
      context.check();
    }
    return last_good_.find(role).value_or(nullptr);
  });
  hidden.lacks_dependencies_ = !hidden.dependencies_;
  return hidden;
}

}  // namespace assay::warehouse
