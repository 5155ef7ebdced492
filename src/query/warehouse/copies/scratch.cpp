#include "query/warehouse/copies/scratch.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/json_record.h"
#include "base/nearest.h"
#include "base/text.h"
#include "base/time.h"
#include "query/engine/carried_pitfalls.h"
#include "query/engine/declared_amounts.h"
#include "query/policy/enforcer.h"
#include "query/warehouse/copies/copy_amounts.h"
#include "query/warehouse/copies/copy_pitfalls.h"
#include "query/warehouse/copies/scratch_listing.h"
#include "query/warehouse/copies/translated_mark.h"
#include "query/warehouse/copies/unfinished_scan.h"
#include "query/warehouse/copy_age.h"
#include "query/warehouse/grouping.h"
#include "query/warehouse/kept_policy.h"
#include "query/warehouse/names.h"
#include "query/warehouse/policy_effects.h"

namespace assay::warehouse {
namespace {

constexpr std::size_t kRandomDigits = 16;  // At the end of a snapshot's name.

// The caller's role is for reading, and that account does not have it.
CallContext as_scratch_account(const CallContext& context) {
  return context.on_behalf_of(CallContext());
}

bool is_translation(const Admitted& query) {
  return query.is_translated() ||
         (query.request().compiled && query.request().sql.starts_with(kTranslatedMark));
}

// Users' stores hold this shape: add to it, and never rename.
json::Object history_for(const Origins& origins, const std::vector<std::string>& caveats) {
  return {{"statements", encode_origins(origins)}, {"caveats", json::strings(caveats)}};
}

// A history of store format 6 has each table's source, database and name, and no statements.
Origins origins_in(const json::Value& history) {
  Origins origins = decode_origins(json::member(history, "statements"));
  const json::Record stored(history);
  for (const json::Value& table : stored.list("origins")) {
    const auto part = [&](std::size_t at) { return std::string(json::text_of(table.at(at))); };
    origins.push_back(of_first_source({.source = part(0), .tables = {{part(1), part(2)}}}));
  }
  // A table of an earlier release does not say when its rows were read. A scan is no copy.
  for (Origin& origin : origins) {
    if (origin.copied_at == 0 && !stored.truth("grows"))
      origin.copied_at = stored.integer("created_at");
  }
  return origins;
}

}  // namespace

Scratch::Scratch(store::Store& store, std::unique_ptr<ScratchBackend> backend, Warehouse& warehouse,
                 const std::string& reader, std::uint64_t caller_bytes)
    : store_(store),
      backend_(std::move(backend)),
      names_(store, backend_->place()),
      warehouse_(warehouse),
      reader_(warehouse.source(reader)),
      caller_bytes_(caller_bytes) {
  hide_other_roles_copies(warehouse.source_to_extend(reader), names_,
                          [this](const std::string& name, const CallContext& context) {
                            return !view_key(warehouse_, context).empty() &&
                                   policy_objection(warehouse_, origins_in(history_of(name)),
                                                    context);
                          });
  declare_copies_amounts(
      warehouse.source_to_extend(reader), reader_.scope.scratch,
      [this](const std::string& name) { return json::Record(history_of(name)).object("amounts"); });
  check_copies_pitfalls(
      warehouse.source_to_extend(reader), reader_.scope.scratch, [this](const std::string& name) {
        return engine::decode_pitfalls(json::Record(history_of(name))["pitfalls"]);
      });
  const auto is_here = [this](const Source& source, const sql::TableName& table) {
    return &source == &reader_ && table.database == source.scope.scratch;
  };
  warehouse.add_review([this, is_here](const Source& source, guard::Admission& admission,
                                       const CallContext& context) {
    for (const sql::TableName& table : admission.tables) {
      if (is_here(source, table)) {
        check_read(table.table, admission, context);
      } else if (source.is_server() && reader_.is_server() &&
                 table.database == reader_.scope.scratch) {
        // Another source may be the same server.
        check_policy(warehouse_, origins_of(table.table).value_or(Origins()), table.text(),
                     context);
      }
    }
  });
  warehouse.check_with([this](const Source& source, const Admitted& query) {
    if (&source == &reader_) check_values(query);
  });
  warehouse.trace_with([this, is_here](const Source& source, const sql::TableName& table) {
    return is_here(source, table) ? origins_of(table.table) : std::nullopt;
  });
}

json::Value Scratch::history_of(const std::string& name) {
  const auto found =
      store_.run("SELECT history, created_at FROM scratch_tables WHERE place = $1 AND name = $2",
                 {backend_->place(), name});
  if (found.empty()) return {};
  json::Value history = json::parse(found.front().text(0));
  history.as_object()["created_at"] = found.front().integer(1);
  return history;
}

std::optional<Origins> Scratch::origins_of(const std::string& name) {
  const json::Value history = history_of(name);
  if (!history.is_null()) return origins_in(history);
  // Only a server can have tables there that are not assay's.
  if (!is_snapshot(name)) return reader_.is_server() ? std::nullopt : std::optional(Origins());
  // A snapshot may have been retired since it was read, so its cube's newest speaks for it.
  const auto newest = store_.run(
      "SELECT history FROM scratch_tables WHERE place = $1 AND length(name) = length($2) AND "
      "substr(name, 1, length($3)) = $3 ORDER BY created_at DESC LIMIT 1",
      {backend_->place(), name, std::string_view(name).substr(0, name.size() - kRandomDigits)});
  return newest.empty() ? Origins() : origins_in(json::parse(newest.front().text(0)));
}

void Scratch::check_role(const std::string& name, const CallContext& context) {
  std::optional<std::string> role = names_.role_of(name);
  if (!role) {
    // A table that is not there must not be admitted: any role could make it before the query runs.
    if (!reader_.engine->has_table(name_of(name), context))
      reader_.engine->describe(name_of(name), context);
    role = names_.role_of(name);
  }
  if (!role || *role == context.database_role()) return;
  throw copied_by_other_role(name_of(name));
}

bool Scratch::may_read_origins(const std::string& name, const json::Value& history,
                               const CallContext& context) const {
  Origins origins = origins_in(history);
  if (is_snapshot(name)) origins = ignoring_group_size(std::move(origins));
  for (const Origin& origin : origins) {
    if (warehouse_.find_source(origin.source) != nullptr) continue;
    // Of a source that is gone, only the scope of this one can speak.
    for (const sql::TableName& table : origin.tables) {
      if (!reader_.may_read(table, context)) return false;
    }
  }
  return warehouse_.may_still_read(origins, context);
}

std::string Scratch::describe_age(const std::string& name, std::string_view shown_name,
                                  std::int64_t taken_at, std::string_view remedy) {
  return describe_copy_age(warehouse_, shown_name, taken_at, origins_of(name).value_or(Origins()),
                           remedy);
}

bool Scratch::has(const std::string& name) {
  return !history_of(name).is_null();
}

bool Scratch::is_readable(const std::string& name, const CallContext& context) {
  const json::Value history = history_of(name);
  return history.is_null() || may_read_origins(name, history, context);
}

void Scratch::check_read(const std::string& name, guard::Admission& admission,
                         const CallContext& context) {
  const sql::TableName table = name_of(name);
  check_role(name, context);
  const json::Value history = history_of(name);
  if (history.is_null()) {
    // Only assay's own tables there are exempt from the scope, and from a policy's rules.
    engine::Engine& whole = reader_.policy ? reader_.policy->ungoverned() : *reader_.engine;
    if (!whole.has_table(table, context)) return;
    sql::Scope{reader_.scope.databases}.check(table.database);
    if (reader_.is_server() && reader_.policy &&
        reader_.policy->access(context)->restricts(reader_.name)) {
      throw Error(ErrorCode::kNotAllowed,
                  table.text() + " is in the scratch database, where no rule can hold.",
                  "assay did not make it. The operator can move it to another database.");
    }
    return;
  }
  if (!may_read_origins(name, history, context)) {
    warehouse_.check_own(origins_in(history), table.text());
    check_policy(warehouse_, origins_in(history), is_snapshot(name) ? "That cube" : table.text(),
                 context);
    std::string reason;
    for (const Origin& origin : origins_in(history)) {
      if (const auto why = why_short_lived(origin)) reason = " " + *why;
    }
    throw Error(ErrorCode::kNotAllowed,
                table.text() +
                    " was copied from a table that may no longer be read, or whose row policy has "
                    "changed." +
                    reason,
                is_snapshot(name)
                    ? "An admin can call refresh_cube, or change the cube with edit_cube."
                    : "Drop it, or make it again.");
  }
  // The age of a snapshot is told under its cube's name.
  if (!is_snapshot(name) && json::member(history, "grows") != true) {
    admission.warnings.push_back(
        describe_copy_age(warehouse_, table.text(), history.at("created_at").as_int64(),
                          origins_in(history), "Make it again with create_scratch_table."));
  }
  for (const json::Value& caveat : history.at("caveats").as_array())
    admission.warnings.push_back(fmt::format("{}: {}", table.text(), json::text_of(caveat)));
}

TextColumns Scratch::text_columns_of(const Admitted& query) {
  TextColumns columns;
  if (query.request().source != reader_.name ||
      query.admission().kind != guard::StatementKind::kSelect)
    return columns;
  for (const sql::TableName& table : query.admission().tables) {
    if (table == name_of(table.table))
      std::ranges::move(text_columns_in(history_of(table.table)), std::back_inserter(columns));
  }
  return columns;
}

// Refuses what would give a wrong value because of how a copy holds its own.
void Scratch::check_values(const Admitted& query) {
  // A translation knows each column's type at the source, and has refused what it cannot compute.
  if (!is_translation(query)) check_text_columns(query.admission().sql, text_columns_of(query));
  for (const sql::TableName& table : query.admission().tables) {
    if (table != name_of(table.table) || !is_growing_kind(table.table)) continue;
    check_scan_query(query.request().sql, query.request().params, reader_.engine->dialect());
    if (query.admission().kind == guard::StatementKind::kSelect)
      check_scan_completed(store_, table, query.request().sql);
  }
}

// A copy of a copy gets such columns as plain strings.
void Scratch::inherit_text_columns(const Admitted& query, Copied& copied) {
  TextColumns inherited = text_columns_of(query);
  if (!is_translation(query))
    inherited = check_text_columns(query.admission().sql, std::move(inherited));
  copied.inherit(inherited);
}

void Scratch::check_own(const std::string& name, const CallContext& context) {
  if (!backend_->has_foreign(name, context)) return;
  throw Error(ErrorCode::kNotAllowed,
              fmt::format("{} exists, and assay did not make it.", name_of(name).text()),
              "Choose another name.");
}

// Throws for a table that is another caller's, or another set-up's.
bool Scratch::is_made(const std::string& name, const Caller& caller) {
  const auto found =
      store_.run("SELECT owner, history FROM scratch_tables WHERE place = $1 AND name = $2",
                 {backend_->place(), name});
  if (found.empty()) return false;
  warehouse_.check_own(origins_in(json::parse(found.front().text(1))), name_of(name).text());
  if (found.front().text(0) != caller.id && caller.role < Role::kAdmin) {
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("The scratch table {} is another caller's.", name),
                "Choose another name.");
  }
  return true;
}

Copied Scratch::create(const std::string& name, const Admitted& query, bool overwrites,
                       const Caller& owner, const CallContext& context) {
  check_table_name("name", name);
  if (is_snapshot(name))
    throw Error(ErrorCode::kNotAllowed, "Such names are kept for cubes.", "Choose another name.");
  if (is_growing_kind(name))
    throw Error(ErrorCode::kNotAllowed, name_of(name).text() + " holds a scan.",
                "Choose another name.");
  check_room(name, owner);
  return put(name, query, overwrites, owner, context);
}

void Scratch::check_room(const std::string& name, const Caller& owner) {
  std::uint64_t bytes = 0;
  for (const store::Record& table : store_.run(
           "SELECT history FROM scratch_tables WHERE owner = $1 AND name <> $2", {owner.id, name}))
    bytes += json::Record::parse(table.text(0)).integer("bytes");
  if (bytes < caller_bytes_) return;
  throw Error(ErrorCode::kTooLarge,
              fmt::format("Your scratch tables take {} already, which is over ASSAY_MAX_EXPORT_GB.",
                          readable_size(bytes)),
              "list_scratch_tables shows them, and drop_scratch_table makes room.");
}

bool Scratch::is_growing_kind(const std::string& name) {
  const json::Value history = history_of(name);
  return json::member(history, "grows") == true;
}

void Scratch::check_growing(const std::string& name) {
  if (!is_growing_kind(name))
    throw Error(ErrorCode::kNotFound, name_of(name).text() + " has been dropped.",
                "Start the scan again.");
}

void Scratch::begin_growing(const GrowingTable& table, std::span<const Admitted> origins,
                            const std::vector<std::string>& caveats, const Caller& owner,
                            const CallContext& context) {
  const auto job_lock = names_.take_lock(table.name, context);
  if (has(table.name) || names_.reserve(table.name, owner.database_role) != owner.database_role)
    throw Error(ErrorCode::kUnavailable, name_of(table.name).text() + " is taken.", "Try again.");
  Origins read;
  for (const Admitted& query : origins) add_origins(read, query.origins());
  json::Object history = history_for(read, caveats);
  history["grows"] = true;
  backend_->begin(table, as_scratch_account(context));
  store_.run_durably(
      "INSERT INTO scratch_tables (place, name, owner, created_at, row_count, request, history) "
      "VALUES ($1, $2, $3, $4, 0, $5, $6)",
      {backend_->place(), table.name, owner.id, unix_milliseconds(), QueryRequest().encode(),
       json::write(history)});
}

void Scratch::grow(const std::string& name, const Part& part, const CallContext& context) {
  const auto job_lock = names_.take_lock(name, context);
  check_growing(name);
  backend_->append(name, part, as_scratch_account(context));
  store_.run("UPDATE scratch_tables SET row_count = $3 WHERE place = $1 AND name = $2",
             {backend_->place(), name, part.end_row});
}

void Scratch::set_caveats(const std::string& name, const std::vector<std::string>& caveats) {
  check_growing(name);
  json::Value history = history_of(name);
  history.at("caveats") = json::strings(caveats);
  store_.run_durably("UPDATE scratch_tables SET history = $3 WHERE place = $1 AND name = $2",
                     {backend_->place(), name, json::write(history)});
}

std::string Scratch::snapshot_name(std::string_view cube) {
  return random_id(fmt::format("{}{}_", kSnapshotPrefix, cube));
}

bool Scratch::is_snapshot(std::string_view name) {
  return consume(name, kSnapshotPrefix) && name.size() > kRandomDigits + 1 &&
         name.find_last_not_of("0123456789abcdef") == name.size() - kRandomDigits - 1;
}

Copied Scratch::keep_snapshot(const std::string& name, const Admitted& query,
                              const CallContext& context) {
  return put(name, query, /*overwrites=*/false, {.id = "assay"}, context);
}

void Scratch::drop_snapshot(const std::string& name, const CallContext& context) {
  remove(name, context);
  names_.forget(name);
}

Copied Scratch::put(const std::string& name, const Admitted& query, bool overwrites,
                    const Caller& owner, const CallContext& context) {
  const sql::TableName table = name_of(name);
  const CallContext writing = as_scratch_account(context);
  check_own(name, writing);
  if (names_.reserve(name, query.database_role()) != query.database_role()) {
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("The name {} belongs to another database role.", name),
                "Choose another name.");
  }
  const auto job_lock = names_.take_lock(name, context);
  const bool replaces = is_made(name, owner);
  if (replaces && !overwrites) {
    throw Error(ErrorCode::kInvalidArgument, fmt::format("{} exists already.", table.text()),
                "Choose another name, or pass overwrite=true to replace it.");
  }
  const bool is_shared = !backend_->place().empty();
  const Origins origins = as_copied_now(warehouse_, query.origins());
  Copied copied = backend_->put(name, query, replaces, writing);
  inherit_text_columns(query, copied);
  json::Object history = history_for(origins, copied.caveats);
  history["bytes"] = copied.stored_bytes;
  history["amounts"] = engine::amount_scales(copied.columns);
  history["pitfalls"] =
      engine::encode_pitfalls(pitfalls_to_keep(reader_, table, copied.columns, context));
  history["text_columns"] = encode_text_columns(copied.text_columns);
  store_.run_durably(
      "INSERT INTO scratch_tables (place, name, owner, created_at, row_count, request, history) "
      "VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (place, name) DO UPDATE "
      "SET created_at = $4, row_count = $5, request = $6, history = $7",
      {backend_->place(), name, owner.id, unix_milliseconds(),
       static_cast<std::int64_t>(copied.row_count), query.request().encode(),
       json::write(history)});
  try {
    if (is_shared) reader_.engine->describe(table, context);
  } catch (const Error&) {
    copied.warnings.push_back(
        fmt::format("The table was made, but the source {} cannot read it. Its account needs "
                    "SELECT on the tables in {}.",
                    reader_.name, table.database));
  }
  return copied;
}

void Scratch::drop(const std::string& name, const Caller& caller, const CallContext& context) {
  const auto job_lock = names_.take_lock(name, context);
  if (is_snapshot(name) || !is_made(name, caller)) {
    std::vector<std::string> names;
    for (Table& table : list(caller)) names.push_back(std::move(table.name));
    throw Error(ErrorCode::kNotFound,
                fmt::format("assay has made no scratch table {}.", abbreviate(name)),
                nearest_hint(name, names));
  }
  remove(name, context);
}

void Scratch::remove(const std::string& name, const CallContext& context) {
  check_own(name, as_scratch_account(context));
  backend_->drop(name, as_scratch_account(context));
  store_.run_durably("DELETE FROM scratch_tables WHERE place = $1 AND name = $2",
                     {backend_->place(), name});
}

std::vector<Scratch::Table> Scratch::list(const Caller& caller) {
  std::vector<Table> tables;
  const CallContext context = CallContext().on_behalf_of(caller);
  const bool is_restricted = !view_key(warehouse_, context).empty();
  for (const store::Record& record : store_.run(
           "SELECT name, created_at, row_count, request, owner, history FROM scratch_tables JOIN "
           "scratch_names USING (place, name) WHERE place = $1 AND database_role = $2 ORDER "
           "BY name",
           {backend_->place(), caller.database_role})) {
    const Origins origins = origins_in(json::parse(record.text(5)));
    if (is_snapshot(record.text(0)) || !warehouse_.are_own(origins)) continue;
    // Its owner must still find it, to drop it.
    if (is_restricted && record.text(4) != caller.id &&
        policy_objection(warehouse_, origins, context))
      continue;
    Table& table = tables.emplace_back(record.text(0), record.integer(1), record.integer(2),
                                       QueryRequest::decode(record.text(3)));
    if (record.text(4) != caller.id && caller.role < Role::kAdmin)
      table.request = {.source = table.request.source};
  }
  return tables;
}

}  // namespace assay::warehouse
