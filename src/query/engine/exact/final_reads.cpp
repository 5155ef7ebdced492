#include "query/engine/exact/final_reads.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "query/engine/exact/table_writer.h"
#include "query/engine/exact/typed_statement.h"
#include "query/engine/final_setting.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/scope.h"

namespace assay::engine::exact {
namespace {

using sql::TableName;
using sql::clickhouse::parse_select;
using sql::clickhouse::quote_string;
using sql::clickhouse::quote_table;
using sql::clickhouse::tokenize;
using Kind = Syntax::Kind;

constexpr std::string_view kOptOut = "To read every stored row, call with final: false.";

// With any prefix, such as Replicated, Shared or Versioned.
bool merges_rows(std::string_view engine) {
  return std::ranges::any_of(
      std::array{"Replacing", "Collapsing", "Coalescing", "Summing", "Aggregating"},
      [&](const char* kind) { return engine.ends_with(std::string(kind) + "MergeTree"); });
}

// Whether a table of this engine hands FINAL on to one other table.
bool stands_for_table(std::string_view engine) {
  return is_one_of(engine, {"Distributed", "MaterializedView", "Buffer", "Alias"});
}

// The strings among an engine's arguments, as system.tables writes them.
std::vector<std::string> strings_in(const std::string& definition) {
  std::vector<std::string> strings;
  for (const auto& token : tokenize(definition)) {
    if (token.kind == sql::clickhouse::TokenKind::kString) strings.push_back(token.value());
  }
  return strings;
}

// Whether the SELECT's author has said how it is to be read.
bool sets_final(const Syntax& select) {
  const Syntax* settings = select.clause("settings");
  return settings != nullptr &&
         std::ranges::any_of(tokenize(settings->text), [](const auto& token) {
           return token.is_name() && token.value() == "final";
         });
}

}  // namespace

// Adds FINAL to the tables of one statement.
class FinalReads::Writer final : public TableWriter {
 public:
  Writer(FinalReads& reads, std::string database, int depth, const CallContext& context)
      : TableWriter(std::move(database)), reads_(reads), depth_(depth), context_(context) {}

  Form form_of(const Syntax& statement) {
    whole_.sql = write(statement);
    return std::move(whole_);
  }

  // PREWHERE is applied before FINAL, so it could drop a row and bring back the one it replaced.
  std::string write(const Syntax& node) override {
    if (node.kind == Kind::kSelect && sets_final(node)) return std::string(node.text);
    const Syntax* early = node.kind == Kind::kSelect ? node.clause("prewhere") : nullptr;
    if (early == nullptr) return TableWriter::write(node);
    const Syntax* late = node.clause("where");
    return node.spliced([&](const Syntax& clause) {
      if (&clause != early && &clause != late) return write(clause);
      return fmt::format(" {} ({}) ", &clause == early ? "WHERE" : "AND",
                         write(clause.children[0]));
    });
  }

 private:
  std::optional<std::string> replace(const Read& read) override {
    const auto has = [&](const char* clause) {
      return read.table != nullptr && read.table->clause(clause) != nullptr;
    };
    // A view's author knows whether a table that is hidden from the account takes FINAL.
    if (has("final") && reads_.definitions_.table(read.name, context_)->engine.empty())
      return std::nullopt;
    Form form = read.is_call() ? reads_.form_of_call(read.name, std::string(read.source.text),
                                                     depth_, context_)
                               : reads_.form_of_table(read.name, depth_, context_);
    // ClickHouse accepts FINAL after a view, and ignores it.
    const bool is_view = !form.sql.empty();
    if (form.needs_setting || (is_view && has("sample"))) {
      whole_.needs_setting = true;
      return std::nullopt;
    }
    if (form.tables.empty() || (has("final") && !is_view)) return std::nullopt;
    whole_.tables.merge(form.tables);
    if (is_view) return read.replaced_by(form.sql);
    if (read.table == nullptr)
      return read.replaced_by(fmt::format("SELECT * FROM {} FINAL", read.source.text));
    return read.table->spliced([&](const Syntax& part) {
      return std::string(part.text) + (&part == &read.table->operands().back() ? " FINAL " : "");
    });
  }

  FinalReads& reads_;
  int depth_;
  const CallContext& context_;
  Form whole_;
};

void FinalReads::run(Query query, RowSink& sink, const CallContext& context) {
  if (std::ranges::none_of(query.tables, [&](const TableName& table) {
        return form_of_table(table, 0, context).is_needed();
      })) {
    engine_.run(query, sink, context);
    return;
  }
  Form form = Writer(*this, query.database, 0, context).form_of(parse_select(query.sql));
  query.sql = std::move(form.sql);
  std::set<std::string> subjects;
  // The caller may have no right to hear of a table behind a view.
  for (const TableName& table : form.tables)
    subjects.insert(contains(query.tables, table) ? table.text() : "A table behind a view");
  if (form.needs_setting) subjects.insert("Any table behind a view that merges its rows");
  for (const std::string& subject : subjects) {
    sink.warn(
        fmt::format("{} was read as FINAL, so rows that it has yet to replace or merge are "
                    "not counted twice. {}",
                    subject, kOptOut));
  }
  if (form.needs_setting) {
    run_with_setting(query, sink, context);
  } else {
    engine_.run(query, sink, context);
  }
}

void FinalReads::run_with_setting(const Query& query, RowSink& sink, const CallContext& context) {
  auto* setting = dynamic_cast<FinalSetting*>(&engine_);
  if (setting != nullptr && setting->can_set_final(context)) {
    setting->run_as_final(query, sink, context);
    return;
  }
  // If the account cannot run the statement at all, the server's own error says more.
  Query plan = query;
  plan.sql = "EXPLAIN optimize = 0 " + query.sql;
  plan.is_select = false;
  engine_.fetch(plan, context);
  const auto view = std::ranges::find_if(query.tables, [&](const TableName& table) {
    return form_of_table(table, 0, context).needs_setting;
  });
  throw Error(ErrorCode::kQueryFailed,
              fmt::format("{} may count rows that have been replaced, and this account cannot read "
                          "the tables behind it as FINAL.",
                          view == query.tables.end() ? "A view" : view->text()),
              fmt::format("{} Or have the operator put FINAL in the view, or final=1 in the "
                          "account's profile.",
                          kOptOut));
}

FinalReads::Form FinalReads::form_of_table(const TableName& name, int depth,
                                           const CallContext& context) {
  if (sql::is_catalog_database(name.database)) return {};
  if (depth > kMostNestedViews) return {.needs_setting = true};
  const auto table = definitions_.table(name, context);
  if (merges_rows(table->engine)) return {.tables = {name}};
  // A view ignores the FINAL that Distributed('cluster', 'database', 'view') hands on to it.
  if (const auto given = table->engine == "Distributed" ? strings_in(table->engine_with_arguments)
                                                        : std::vector<std::string>();
      given.size() >= 3) {
    const TableName part{given[1].empty() ? name.database : given[1], given[2]};
    if (definitions_.table(part, context)->is_view())
      return {.needs_setting = form_of_table(part, depth + 1, context).is_needed()};
  }
  // Only a view can read a table that is hidden from the account.
  const bool is_hidden = table->engine.empty() && depth > 0;
  if (is_hidden || stands_for_table(table->engine))
    return form_by_trial(name, quote_table(name), context);
  if (table->engine == "Merge")
    return form_of_merge(name, table->engine_with_arguments, depth, context);
  if (!table->is_view()) return {};
  return forms_.get(
      "view " + definitions_.generation() + quote_table(name) + context.database_role(),
      [&] { return form_of_view(name, table->select, depth, context); });
}

// A table function, or a view with parameters.
FinalReads::Form FinalReads::form_of_call(const TableName& name, const std::string& call, int depth,
                                          const CallContext& context) {
  const std::string function = to_lower(name.table);
  if (function == "merge") return form_of_merge(name, call, depth, context);
  if (is_one_of(function, {"remote", "remotesecure", "cluster", "clusterallreplicas"}))
    return hides_secret(call) ? Form{.needs_setting = true} : form_by_trial(name, call, context);
  if (definitions_.table(name, context)->is_view())
    return {.needs_setting = form_of_table(name, depth, context).is_needed()};
  // No table function has a qualified name, so that is a view which the account cannot see.
  return {.needs_setting = contains(call.substr(0, call.find('(')), '.')};
}

FinalReads::Form FinalReads::form_of_view(const TableName& name, const std::string& select,
                                          int depth, const CallContext& context) {
  const auto rewrite = [&](const std::string& sql) -> Form {
    Syntax statement;
    try {
      statement = parse_select(sql);
    } catch (const Error&) {
      return {.needs_setting = true};
    }
    return Writer(*this, name.database, depth + 1, context).form_of(statement);
  };
  const Form found = rewrite(select);
  if (!found.is_needed()) return {};
  const auto same = found.needs_setting ? std::nullopt : definitions_.select_for(name, context);
  return same ? rewrite(*same) : Form{.needs_setting = true};
}

FinalReads::Form FinalReads::form_of_merge(const TableName& name, const std::string& definition,
                                           int depth, const CallContext& context) {
  const std::string key = quote_table(name) + quote_string(definition) + context.database_role();
  return forms_.get(key, [&] {
    Form whole;
    for (const Definitions::Part& each :
         definitions_.parts_of(definition, name.database, context)) {
      const TableName& part = each.name;
      const std::string& engine = each.engine;
      if (merges_rows(engine)) whole.tables = {name};
      if (part == name || (!stands_for_table(engine) && !is_one_of(engine, {"View", "Merge"})))
        continue;
      const Form form = form_of_table(part, depth + 1, context);
      if (form.is_needed()) whole.tables = {name};
      whole.needs_setting = whole.needs_setting || form.needs_setting || !form.sql.empty();
    }
    return whole;
  });
}

// For a table that is on other servers, or hidden from the account. ClickHouse refuses FINAL for
// one that does not merge its rows.
FinalReads::Form FinalReads::form_by_trial(const TableName& name, const std::string& source,
                                           const CallContext& context) {
  const std::string sql =
      fmt::format("SELECT 1 FROM {} FINAL WHERE NOT materialize(1) AND 0", source);
  return forms_.get(sql + context.database_role(), [&]() -> Form {
    try {
      engine_.fetch({.sql = sql}, context);
      return {.tables = {name}};
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kNotFound ||
          std::string_view(error.what()).find("support FINAL") != std::string_view::npos)
        return {};
      if (!is_about_rights(error)) throw;
      return {.needs_setting = true};
    }
  });
}

}  // namespace assay::engine::exact
