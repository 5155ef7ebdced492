#include "query/warehouse/copies/copy_pitfalls.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/engine/carried_pitfalls.h"
#include "query/engine/clickhouse/dialect.h"
#include "query/engine/exact/pitfall_sink.h"
#include "query/engine/exact/syntax_search.h"
#include "query/engine/forwarding_engine.h"
#include "query/sql/text/sql_text.h"

namespace assay::warehouse {
namespace {

using engine::Pitfall;

bool takes_trials(const engine::Engine& engine) {
  return &engine.dialect() == &engine::clickhouse::dialect();
}

// Another engine's SELECT as ClickHouse would spell its names. It is only read, and never run.
std::string respelled(const sql::SqlText& text) {
  std::string sql;
  const char* end = nullptr;
  for (const sql::Token& token : text.tokens()) {
    if (token.text.data() != end) sql += ' ';
    end = token.text.data() + token.text.size();
    if (token.kind == sql::Token::Kind::kWord) {
      sql += to_lower(token.text);
    } else if (token.text.starts_with('$')) {
      sql += token.text == "$" ? "" : "0";
    } else {
      sql += token.text;
    }
  }
  return sql;
}

// For a statement whose form is not known, only its words can speak.
void check_by_words(const sql::SqlText& text, const Pitfall& pitfall) {
  const auto names = [&](const std::string& name) {
    return !name.empty() && std::ranges::count(text.tokens(), name, &sql::Token::name) > 0;
  };
  const bool counts_rows = pitfall.columns.empty() || pitfall.columns.contains("*");
  const bool adds = names("sum") || names("avg") || (counts_rows && names("count"));
  if (pitfall.is_of_sums() && adds && !names(pitfall.key) &&
      (counts_rows || std::ranges::any_of(pitfall.columns, names)))
    throw Error(ErrorCode::kQueryFailed, pitfall.cause, pitfall.remedy);
}

class CopyPitfallsEngine final : public engine::ForwardingEngine {
 public:
  CopyPitfallsEngine(std::unique_ptr<Engine> engine, std::string database,
                     PitfallsOfCopy pitfalls_of)
      : ForwardingEngine(std::move(engine)),
        database_(std::move(database)),
        pitfalls_of_(std::move(pitfalls_of)) {}

  void run(const engine::Query& query, engine::RowSink& sink, const CallContext& context) override {
    std::optional<engine::Query> declaring;
    for (const sql::TableName& table : query.tables) {
      if (!query.is_select || table.database != database_) continue;
      const std::vector<Pitfall> pitfalls = pitfalls_of_(table.table);
      if (pitfalls.empty()) continue;
      if (!declaring) declaring = query;
      declaring->parameters.push_back(engine::declare_pitfalls(table, pitfalls));
    }
    if (declaring && !takes_trials(inner())) {
      run_untried(std::move(*declaring), sink, context);
    } else {
      inner().run(declaring ? *declaring : query, sink, context);
    }
  }

 private:
  void run_untried(engine::Query query, engine::RowSink& sink, const CallContext& context) {
    engine::FindPitfalls find;
    engine::take_declared_pitfalls(query, find);
    std::vector<Pitfall> pitfalls = find(context);
    const sql::SqlText text(query.sql, dialect());
    const std::string sql = respelled(text);
    const auto statement = engine::exact::try_parse(sql);
    if (!statement) {
      for (const Pitfall& pitfall : pitfalls) check_by_words(text, pitfall);
      inner().run(query, sink, context);
      return;
    }
    engine::exact::check_pitfalls(*statement, query, pitfalls, {}, sink);
    engine::exact::PitfallSink marking(sink, *statement, query);
    marking.follow(std::move(pitfalls), {});
    inner().run(query, marking, context);
  }

  std::string database_;
  PitfallsOfCopy pitfalls_of_;
};

bool has_one_key(const Source& source, const sql::TableName& table, const std::string& key,
                 const CallContext& context) {
  const engine::Dialect& dialect = source.engine->dialect();
  const std::string sql = fmt::format("SELECT count(DISTINCT {}) FROM {}",
                                      dialect.double_quote(key), dialect.quote_table(table));
  try {
    return is_one_of(source.engine->fetch({.sql = sql}, context).at(0).at(0), {"0", "1"});
  } catch (const Error&) {
    // The copy has been made, though its reader may lack the grant.
    return false;
  }
}

}  // namespace

void check_copies_pitfalls(Source& source, std::string database, PitfallsOfCopy pitfalls_of) {
  source.engine = std::make_unique<CopyPitfallsEngine>(std::move(source.engine),
                                                       std::move(database), std::move(pitfalls_of));
}

std::vector<Pitfall> pitfalls_to_keep(const Source& source, const sql::TableName& table,
                                      std::span<const engine::Column> columns,
                                      const CallContext& context) {
  std::vector<Pitfall> pitfalls = engine::marked_pitfalls(columns);
  // No later trial would show that the rows do not mix.
  std::erase_if(pitfalls, [&](const Pitfall& each) {
    return !takes_trials(*source.engine) && !each.key.empty() &&
           has_one_key(source, table, each.key, context);
  });
  return pitfalls;
}

}  // namespace assay::warehouse
