#include "query/warehouse/sandbox/sandboxes.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "base/time.h"
#include "query/engine/carried_pitfalls.h"
#include "query/engine/declared_amounts.h"
#include "query/engine/exact/exact_engine.h"
#include "query/guard/clickhouse/clickhouse_guard.h"
#include "query/guard/clickhouse/writing_guard.h"
#include "query/warehouse/copies/copy_amounts.h"
#include "query/warehouse/copies/copy_pitfalls.h"
#include "query/warehouse/names.h"

namespace assay::warehouse {
namespace {

using engine::embedded::TemporaryEngine;

constexpr std::size_t kMaxSandboxes = 100;
// Beyond these, a sandbox's process ends, and its next call starts another.
constexpr std::size_t kMaxLive = 4;
constexpr double kIdleSeconds = 1800;

Error taken(const std::string& id) {
  return {ErrorCode::kInvalidArgument, fmt::format("A sandbox named {} exists already.", id),
          "Choose another id, or call destroy_sandbox first."};
}

// A sandbox of store format 6 has its tables' names in place of origins.
Origins origins_in(std::string_view stored, std::string_view stored_request) {
  const json::Value origins = json::parse(stored);
  if (origins.as_array().empty() || !origins.at(0).is_string()) return decode_origins(origins);
  QueryRequest request = QueryRequest::decode(stored_request);
  Receipt receipt{.sql = std::move(request.sql),
                  .params = std::move(request.params),
                  .source = std::move(request.source),
                  .database = std::move(request.database)};
  for (const json::Value& table : origins.as_array())
    receipt.tables.emplace_back(json::text_of(table));
  return {of_first_source(origins_of(receipt).front())};
}

// Keeps only the columns of a result.
struct ResultColumns final : engine::RowSink {
  void begin(std::vector<engine::Column> given) override { columns = std::move(given); }
  bool row(std::span<engine::Cell> /*cells*/) override { return true; }
  void warn(std::string /*warning*/) override {}
  bool prefers_row_binary() const override { return true; }

  std::vector<engine::Column> columns;
};

}  // namespace

struct Sandboxes::Live {
  Live(std::string sandbox_id, Caller sandbox_owner)
      : id(std::move(sandbox_id)), owner(std::move(sandbox_owner)) {}

  // With no tables.
  void start(const engine::embedded::Launch& launch) {
    auto made = std::make_unique<TemporaryEngine>(launch);
    stored.clear();
    temporary = made.get();
    source = {.name = "sandbox:" + id,
              .scope = {{"default"}},
              .engine = engine::exact::make_engine(std::move(made))};
    source.guard = guard::clickhouse::make_writing_guard(
        guard::clickhouse::make_guard(*temporary, source.scope), *temporary, source.scope,
        guard::clickhouse::Writes::kSandbox);
    declare_copies_amounts(source, "default", [this](const std::string& name) {
      const auto table = std::ranges::find(snapshot.tables, name, &Snapshot::Table::name);
      return table == snapshot.tables.end() ? json::Object()
                                            : table->amounts.value_or(json::Object());
    });
    check_copies_pitfalls(source, "default", [this](const std::string& name) {
      const auto table = std::ranges::find(snapshot.tables, name, &Snapshot::Table::name);
      return table == snapshot.tables.end() ? std::vector<engine::Pitfall>() : table->pitfalls;
    });
  }

  const std::string id;
  const Caller owner;
  Stopwatch idle;  // Under Sandboxes::mutex_.

  std::timed_mutex mutex;  // Guards the members below it.
  Source source;
  TemporaryEngine* temporary = nullptr;
  Snapshot snapshot;
  std::string stored;  // The encoded snapshot that the engine is known to hold, or empty.
};

Sandboxes::Sandboxes(store::Store& store, const Warehouse& warehouse, Scratch& scratch,
                     Copier copier)
    : store_(store), warehouse_(warehouse), scratch_(scratch), copier_(std::move(copier)) {}

Sandboxes::~Sandboxes() = default;

std::shared_ptr<Sandboxes::Live> Sandboxes::live(const std::string& id, const Caller& caller) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      live_, [&](const auto& each) { return each->id == id && each->owner.id == caller.id; });
  if (found == live_.end()) {
    live_.push_front(std::make_shared<Live>(id, caller));
  } else {
    live_.splice(live_.begin(), live_, found);
  }
  live_.front()->idle = {};
  if (live_.size() > kMaxLive) live_.pop_back();
  if (!sweeper_.joinable()) sweeper_ = std::jthread(std::bind_front(&Sandboxes::stop_idle, this));
  return live_.front();
}

void Sandboxes::stop_idle(const std::stop_token& ending) {
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  while (!never.wait_for(lock, ending, std::chrono::minutes(1),
                         [&] { return ending.stop_requested(); }))
    live_.remove_if([](const auto& each) { return each->idle.seconds() > kIdleSeconds; });
}

Copied Sandboxes::create(const std::string& id, const std::string& table, const Admitted& query,
                         const Caller& owner, const CallContext& context) {
  check_label("sandbox_id", id);
  check_label("table_name", table);
  const std::vector<Summary> others = list(owner);
  if (std::ranges::count(others, id, &Summary::id) > 0) throw taken(id);
  if (others.size() >= kMaxSandboxes) {
    throw Error(ErrorCode::kTooLarge, fmt::format("You have {} sandboxes already.", kMaxSandboxes),
                "Call destroy_sandbox for some.");
  }
  const auto sandbox = live(id, owner);
  const auto lock = lock_or_give_up(sandbox->mutex, context);
  sandbox->start(copier_.launch());
  Copied copied = copier_.to_table(query, *sandbox->temporary, table, context);
  sandbox->snapshot = Snapshot::take(*sandbox->temporary, store_, {}, copier_.max_bytes(), context);
  scratch_.inherit_text_columns(query, copied);
  sandbox->snapshot.note_text_columns(*sandbox->temporary, copied.text_columns, context);
  sandbox->snapshot.tables.at(0).pitfalls = engine::marked_pitfalls(copied.columns);
  if (json::Object scales = engine::amount_scales(copied.columns); !scales.empty())
    sandbox->snapshot.tables.at(0).amounts = std::move(scales);
  const std::string encoded = sandbox->snapshot.encode();
  if (store_
          .run_durably(
              "INSERT INTO sandboxes (owner, id, created_at, used_at, request, snapshot, origins) "
              "VALUES ($1, $2, $3, $3, $4, $5, $6) "
              "ON CONFLICT DO NOTHING RETURNING id",
              {owner.id, id, unix_milliseconds(), query.request().encode(), encoded,
               json::write(encode_origins(query.origins()))})
          .empty()) {
    sandbox->snapshot.discard(store_);
    throw taken(id);
  }
  sandbox->stored = encoded;
  return copied;
}

// Another process may have changed it, or a failed write may have left it half changed.
void Sandboxes::load(Live& sandbox, const CallContext& context) {
  const auto found = store_.run(
      "UPDATE sandboxes SET used_at = $3 WHERE owner = $1 AND id = $2 RETURNING snapshot, request, "
      "origins",
      {sandbox.owner.id, sandbox.id, unix_milliseconds()});
  if (found.empty()) {
    std::vector<std::string> ids;
    for (Summary& other : list(sandbox.owner)) ids.push_back(std::move(other.id));
    forget(sandbox.id, sandbox.owner);
    throw Error(
        ErrorCode::kNotFound, fmt::format("There is no sandbox {}.", abbreviate(sandbox.id)),
        ids.empty() ? "create_simulation_sandbox makes one." : nearest_hint(sandbox.id, ids));
  }
  Origins origins = origins_in(found.front().text(2), found.front().text(1));
  warehouse_.check_still_readable(origins, "The sandbox " + sandbox.id, context);
  const std::string& stored = found.front().text(0);
  if (stored != sandbox.stored || sandbox.temporary->is_lost()) {
    sandbox.start(copier_.launch());
    sandbox.snapshot = Snapshot::decode(stored);
    sandbox.snapshot.restore(*sandbox.temporary, store_, context);
    sandbox.stored = stored;
  }
  sandbox.source.copied_from = std::move(origins);
}

std::variant<Result, Change> Sandboxes::run(const std::string& id, const std::string& sql,
                                            std::size_t max_rows, const Caller& caller,
                                            const CallContext& context) {
  const auto sandbox = live(id, caller);
  const CallContext patient = warehouse_.timed_for_background(context);
  const auto lock = lock_or_give_up(sandbox->mutex, patient);
  load(*sandbox, patient);
  const Admitted query = warehouse_.admit(sandbox->source, {.sql = sql}, context);
  if (query.admission().kind == guard::StatementKind::kSelect)
    check_text_columns(query.admission().sql, sandbox->snapshot.text_columns_for(sql));
  if (query.admission().kind != guard::StatementKind::kWrite)
    return warehouse_.execute(query, max_rows, caller);
  try {
    Change change = write(*sandbox, query.admission().sql, context);
    change.origins = query.origins();
    return change;
  } catch (const std::exception&) {
    // A mutation would go on in the background.
    sandbox->start(copier_.launch());
    throw;
  }
}

Change Sandboxes::write(Live& sandbox, const std::string& sql, const CallContext& context) {
  TextColumns text_columns = sandbox.snapshot.text_columns_for(sql);
  PitfallTracker pitfalls(sandbox.snapshot, [&](const std::string& select) {
    ResultColumns result;
    Warehouse::stream(warehouse_.admit(sandbox.source, {.sql = select}, context), result);
    return std::move(result.columns);
  });
  AmountTracker amounts(sandbox.snapshot);
  Change change = apply_change(*sandbox.temporary, sql, text_columns, pitfalls, amounts,
                               warehouse_.timed(context));
  Snapshot taken = Snapshot::take(*sandbox.temporary, store_, sandbox.snapshot, copier_.max_bytes(),
                                  warehouse_.timed_for_background(context));
  for (const Snapshot::Table& table : sandbox.snapshot.tables)
    std::ranges::copy(table.text_columns, std::back_inserter(text_columns));
  taken.note_text_columns(*sandbox.temporary, text_columns,
                          warehouse_.timed_for_background(context));
  pitfalls.settle(taken, *sandbox.temporary, warehouse_.timed_for_background(context));
  amounts.settle(taken);
  const std::string encoded = taken.encode();
  if (store_
          .run_durably("UPDATE sandboxes SET snapshot = $4 WHERE owner = $1 AND id = $2 AND "
                       "snapshot = $3 RETURNING id",
                       {sandbox.owner.id, sandbox.id, sandbox.stored, encoded})
          .empty()) {
    taken.discard(store_, sandbox.snapshot);
    throw Error(ErrorCode::kUnavailable,
                "Another call changed the sandbox meanwhile, so this one changed nothing.",
                "Call again.");
  }
  sandbox.snapshot.discard(store_, taken);
  sandbox.snapshot = std::move(taken);
  sandbox.stored = encoded;
  return change;
}

bool Sandboxes::destroy(const std::string& id, const Caller& caller) {
  for (const store::Record& record : store_.run(
           "SELECT origins, request FROM sandboxes WHERE owner = $1 AND id = $2", {caller.id, id}))
    warehouse_.check_own(origins_in(record.text(0), record.text(1)), "The sandbox " + id);
  const auto removed = store_.run_durably(
      "DELETE FROM sandboxes WHERE owner = $1 AND id = $2 RETURNING snapshot", {caller.id, id});
  for (const store::Record& record : removed) Snapshot::decode(record.text(0)).discard(store_);
  forget(id, caller);
  return !removed.empty();
}

void Sandboxes::forget(const std::string& id, const Caller& caller) {
  const std::scoped_lock lock(mutex_);
  live_.remove_if([&](const auto& each) { return each->id == id && each->owner.id == caller.id; });
}

std::vector<Sandboxes::Summary> Sandboxes::list(const Caller& caller) {
  std::vector<Summary> summaries;
  for (const store::Record& record :
       store_.run("SELECT id, created_at, used_at, request, snapshot, origins "
                  "FROM sandboxes WHERE owner = $1 ORDER BY id",
                  {caller.id})) {
    if (!warehouse_.are_own(origins_in(record.text(5), record.text(3)))) continue;
    summaries.push_back({record.text(0), record.integer(1), record.integer(2),
                         QueryRequest::decode(record.text(3)), Snapshot::decode(record.text(4))});
  }
  return summaries;
}

}  // namespace assay::warehouse
