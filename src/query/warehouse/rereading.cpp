// The part of Warehouse that decides whether rows that were read earlier may still be shown.

#include "query/warehouse/dependencies.h"
#include "query/warehouse/kept_policy.h"
#include "query/warehouse/policy_effects.h"
#include "query/warehouse/routed_source.h"
#include "query/warehouse/warehouse.h"

namespace assay::warehouse {

const Source* Warehouse::find_source(const std::string& name) const {
  const auto found = std::ranges::find(sources_, name, &Source::name);
  return found == sources_.end() ? nullptr : &*found;
}

Origins Warehouse::trace(const Source& source, Origin origin) const {
  if (source.copied_from) return *source.copied_from;
  Origins origins;
  const std::size_t copies = std::erase_if(origin.tables, [&](const sql::TableName& table) {
    const std::optional<Origins> earlier = tracer_ ? tracer_(source, table) : std::nullopt;
    if (earlier) add_origins(origins, *earlier);
    return earlier.has_value();
  });
  if (copies == 0 || !origin.tables.empty()) origins.push_back(std::move(origin));
  return origins;
}

// An origin that was made from a list of names may still name copies.
Origins Warehouse::trace(std::span<const Origin> origins) const {
  Origins traced;
  for (const Origin& origin : origins) {
    const Source* source = find_source(origin.source);
    add_origins(traced, source == nullptr ? Origins{origin} : trace(*source, origin));
  }
  return traced;
}

bool Warehouse::are_own(std::span<const Origin> origins) const {
  return source_ids_ == nullptr || std::ranges::all_of(trace(origins), [this](const Origin& each) {
           return source_ids_->are_own(each.source_id);
         });
}

void Warehouse::check_own(std::span<const Origin> origins, std::string_view what) const {
  if (!are_own(origins)) throw store::SourceIds::foreign(what);
}

// Without the reviews, since they would judge the origins of the copies that it reads once more.
void Warehouse::plan(const Source& source, const Origin& origin, const CallContext& context) const {
  QueryRequest request{origin.sql, origin.source, origin.database, origin.params};
  if (std::optional<RewrittenQuery> rewritten = rewrite_for(request, context)) {
    request.sql = std::move(rewritten->sql);
    request.database = std::move(rewritten->database);
  }
  const engine::Dialect& dialect = source.engine->dialect();
  const engine::BoundSql bound = dialect.bind(request.sql, request.params);
  const std::string database = source.database(request.database, context);
  const guard::Admission admission = source.guard->admit(bound.sql, database, context);
  const bool is_select = admission.kind == guard::StatementKind::kSelect;
  if (admission.kind == guard::StatementKind::kWrite) return;
  source.engine->fetch({.sql = is_select ? dialect.explain(admission.sql) : admission.sql,
                        .database = database,
                        .parameters = bound.parameters,
                        .tables = admission.tables},
                       context);
}

bool Warehouse::may_still_read(std::span<const Origin> origins, const CallContext& context) const {
  if (!have_callers_routing(trace(origins), context)) return false;
  const auto is_barred = [&](const Source& source, const Origin& origin) {
    // Whoever opens a link has no role of their own.
    const CallContext reader =
        context.caller() != nullptr
            ? context
            : context.on_behalf_of(Caller{.database_role = origin.database_role});
    const auto may_read = [&](const sql::TableName& table) {
      return !grants_.is_or_was_private(source, table, timed(reader)) &&
             source.may_read(table, timed(reader));
    };
    return !std::ranges::all_of(origin.tables, may_read) ||
           grants_.are_revoked(
               source, origin, [&] { plan(source, origin, timed(reader)); }, reader);
  };
  return are_own(origins) && !policy_objection(*this, origins, context) &&
         std::ranges::none_of(trace(origins), [&](const Origin& origin) {
           const Source* source = find_source(origin.source);
           return source != nullptr && is_barred(*source, origin);
         });
}

void Warehouse::check_still_readable(std::span<const Origin> origins, std::string_view what,
                                     const CallContext& context) const {
  const CallContext reader = routed_as_rows(trace(origins), context);
  if (may_still_read(origins, reader)) return;
  check_own(origins, what);
  if (!have_callers_routing(trace(origins), reader)) {
    throw Error(ErrorCode::kNotAllowed,
                std::string(what) + " was read under another routing than the hook now gives you.",
                "Run the query again.");
  }
  check_policy(*this, origins, what, reader);
  for (const Origin& origin : origins) {
    if (const auto reason = why_short_lived(origin)) {
      throw Error(ErrorCode::kNotAllowed, std::string(what) + " may no longer be read. " + *reason,
                  "Run the query again.");
    }
  }
  throw Error(ErrorCode::kNotAllowed,
              std::string(what) +
                  " came from a table that is now private, or may no longer be read, or was "
                  "dropped, or whose row "
                  "policy has changed.",
              "It is kept, and answers again if that changes. find shows what may be read.");
}

void Warehouse::recheck_grants(const CallContext& context) const {
  for (const Source& source : sources_) grants_.recheck(source, context);
}

bool Warehouse::is_hidden(const std::string& source, const sql::TableName& table,
                          const CallContext& context) const {
  const Source* holder = find_source(source);
  if (holder == nullptr) return false;
  try {
    if (holder->is_private && holder->is_private(table, context)) return true;
    const std::optional<Origins> origins = tracer_ ? tracer_(*holder, table) : std::nullopt;
    return origins && !may_still_read(*origins, context);
  } catch (const UnknownDependencies&) {
    return true;
  }
}

Result Warehouse::recall(const std::string& id, const Caller& caller,
                         const CallContext& context) const {
  Result result = receipts_.load(id, caller);
  check_still_readable(origins_of(result.receipt), "The result " + id,
                       context.on_behalf_of(caller));
  return result;
}

}  // namespace assay::warehouse
