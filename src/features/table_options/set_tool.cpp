#include "features/table_options/set_tool.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/files/listing.h"
#include "query/files/options/option_changes.h"
#include "query/sources/sources.h"
#include "query/sources/table_options_store.h"
#include "query/warehouse/kept_policy.h"
#include "toolkit/queries.h"

namespace assay::table_options {
namespace {

using files::TableOptions;

struct SetArguments {
  std::string table;
  std::string source;
  std::string database;
  json::Object options;
};

bool only_removes(const json::Object& changes) {
  return std::ranges::all_of(changes, [](const auto& change) {
    return change.value().is_null() ||
           (change.value().is_object() && only_removes(change.value().get_object()));
  });
}

Error has_own_types(const sql::TableName& table) {
  return {ErrorCode::kInvalidArgument,
          fmt::format("{} has types of its own, so it takes no options.", table.text()),
          "Options are for CSV, JSON and workbooks. Convert a column in SQL."};
}

// Refuses an option that would do nothing to a table of that `format`.
void check_effect(const sql::TableName& table, std::string_view format, const TableOptions& added) {
  using files::Format;
  const auto is_among = [&](std::initializer_list<Format> formats) {
    return std::ranges::any_of(formats, [&](Format each) { return format_name(each) == format; });
  };
  if (is_among({Format::kParquet, Format::kDelta, Format::kIceberg}) &&
      added != TableOptions{.add_across = added.add_across})
    throw has_own_types(table);
  const bool is_json = is_among({Format::kJson, Format::kJsonLines});
  const bool is_delimited = is_among({Format::kCsv, Format::kTsv});
  const json::Object options = to_json(added);
  for (const auto& option : options) {
    const std::string_view name = option.key();
    if ((name == "sheet" && (is_json || is_delimited)) ||
        (is_json &&
         is_one_of(name, {"separator", "header_row", "total_rows", "ragged_rows", "quotes"}))) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("{} is {}, so it takes no {}.", table.text(), format, name),
                  "Leave that option out.");
    }
  }
}

class OptionsSetter {
 public:
  OptionsSetter(const mcp::Registry& registry, const toolkit::Services& services)
      : registry_(registry),
        services_(services),
        store_(services.settings.sources, services.store) {}

  json::Object set(const SetArguments& given, mcp::Call& call) {
    const TableOptions added = files::with_changes({}, given.options);
    files::check_names(added);
    const warehouse::Source& source = source_of(given);
    const CallContext context = services_.warehouse.timed_for_background(call.context);
    const sql::TableName table = source.table(given.database, given.table, context);
    const bool is_removal = only_removes(given.options);
    // The options of a file that is gone can still be removed. Otherwise describe() says why not.
    if (!source.engine->has_table(table, context) &&
        !(is_removal && store_.current()->contains(table)))
      source.engine->describe(table, context);
    if (table.database == files::kScratchDatabase || sql::is_catalog_database(table.database))
      throw has_own_types(table);

    // Options can give a hidden column another's name, or change what a condition lets through.
    if (warehouse::hides_any_of(source, table, context)) {
      throw Error(
          ErrorCode::kNotAllowed,
          fmt::format("The policy hides some of {} from you, so you may not change how it is read.",
                      table.text()),
          "Ask an admin who sees all of it, or give the options in ASSAY_TABLE_OPTIONS.");
    }

    call.trail["tables"] = json::Array(1, json::Value(table.text()));
    TableOptions before;
    TableOptions after;
    store_.change(table, [&](const TableOptions& stored) {
      before = stored;
      after = files::with_changes(stored, given.options);
      if (!is_removal) check_effect(table, try_out(table, after, context).engine, added);
      return after;
    });
    call.trail["previous_options"] = to_json(before);
    call.trail["options"] = to_json(after);
    return reply(table, call);
  }

 private:
  const warehouse::Source& source_of(const SetArguments& given) const {
    const auto& source = services_.warehouse.source(given.source.empty() ? "local" : given.source);
    if (source.name == "local") return source;
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("The source {} is a server, whose tables take no options.", source.name),
        "Options are for the files of the source local.");
  }

  // Nobody else sees the options until the table has been read with them.
  engine::TableDescription try_out(const sql::TableName& table, const TableOptions& options,
                                   const CallContext& context) {
    try {
      return sources::describe_with(services_.settings.sources, store_.with(table, options), table,
                                    context);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kQueryFailed && error.code() != ErrorCode::kNotFound) throw;
      throw Error(ErrorCode::kInvalidArgument, fmt::format("With these options, {}", error.what()),
                  "Nothing was changed. If the table needs a further option, give them all in one "
                  "call.");
    }
  }

  // The change is made by now, so a table that cannot be described is no failure of the call.
  json::Object reply(const sql::TableName& table, mcp::Call& call) {
    json::Object described = {{"database", table.database}, {"table", table.table}};
    json::Value problem;
    try {
      json::Object arguments = described;
      arguments["source"] = "local";
      described = registry_.invoke("describe_table", arguments, call);
    } catch (const Error& error) {
      problem = error.with_hint();
    }
    if (!described.contains("options")) {
      const auto all = store_.current();
      described["options"] = to_json(all->contains(table) ? all->at(table) : TableOptions());
    }
    described["problem"] = std::move(problem);
    return described;
  }

  const mcp::Registry& registry_;
  const toolkit::Services& services_;
  sources::TableOptionsStore store_;
};

}  // namespace

void add_set_tool(mcp::Registry& registry, const toolkit::Services& services) {
  using A = mcp::Argument<SetArguments>;
  auto& setter = services.owner.make<OptionsSetter>(registry, services);
  registry.add(mcp::make_tool<SetArguments>(
      {.name = "set_table_options",
       .title = "Say how a file is read",
       .toolset = "schema",
       .role = Role::kAdmin,
       .risk = mcp::Risk::kServerStateWrite,
       .description =
           "Say how a CSV, JSON or Excel file is read, when a warning or an error asks: its date "
           "order, decimal mark, separator, header, sheet, encoding or column types. It lasts, and "
           "changes everyone's results, so ask the user if you do not know. Returns the table as "
           "now read.",
       .example = R"({"table": "airports", "options": {"types": {"iata": "text"}}})"},
      {toolkit::table_argument<SetArguments>(),
       A("source", &SetArguments::source, "Data source. Leave out for local, which has the files."),
       toolkit::database_argument<SetArguments>(),
       A("options", &SetArguments::options,
         R"(Added to the table's options; null removes one. date_order: "dmy" or "mdy". )"
         R"(decimal_mark: "." or ",". time_zone: an IANA name. separator: a character. )"
         R"(header_row: from 1, or 0 for none. sheet: its name. null_values: a list of texts. )"
         R"(types: {column: text, integer, number, decimal, boolean, date or timestamp}. )"
         R"(encoding: such as "windows-1252". total_rows, ragged_rows: "skip" or "keep". )"
         R"(quotes: "enclose" or "literal". add_across: the columns that a refused sum names.)")
           .required()},
      std::bind_front(&OptionsSetter::set, &setter)));
}

}  // namespace assay::table_options
