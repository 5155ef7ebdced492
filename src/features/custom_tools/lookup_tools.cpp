#include "features/custom_tools/lookup_tools.h"

#include <algorithm>
#include "base/text.h"
#include "base/wording.h"
#include "toolkit/queries.h"

namespace assay::custom_tools {

namespace {

using Lookup = packs::Pack::Lookup;

constexpr std::size_t kMaxFound = 20;
constexpr std::size_t kMaxWordBytes = 200;

class LookupCall {
 public:
  LookupCall(const Lookup& lookup, catalog::Finder& finder, const json::Object& given,
             mcp::Call& call)
      : lookup_(lookup),
        finder_(finder),
        call_(call),
        word_(lookup.argument.empty()
                  ? ""
                  : wording::filled(lookup.argument, json::text_of(given.at(lookup.argument)),
                                    kMaxWordBytes)) {}

  json::Object answer() {
    json::Object reply;
    std::optional<Error> failure;
    for (const Lookup::List& list : lookup_.lists) {
      try {
        reply[list.name] = list.rows          ? own_rows(list)
                           : list.sql.empty() ? models(list)
                                              : queried(list);
      } catch (const Error& error) {
        call_.context.check();
        if (!failure) failure = error;
        reply[list.name] = nullptr;
        warnings_.emplace_back(
            fmt::format("{} is null because it could not be read. {}", list.name, error.what()));
      }
    }
    // A reply without a single match would be read as saying that there is no such thing.
    const auto has_rows = [](const auto& list) {
      return list.value().is_array() && !list.value().get_array().empty();
    };
    if (failure && std::ranges::none_of(reply, has_rows)) throw Error(*failure);
    reply.insert({{"result_ids", std::move(result_ids_)},
                  {"truncated", is_truncated_},
                  {"warnings", std::move(warnings_)}});
    return reply;
  }

 private:
  bool holds_word(std::string_view text) const {
    return to_lower(text).find(to_lower(word_)) != std::string::npos;
  }

  void note_cut(const Lookup::List& list) {
    is_truncated_ = true;
    warnings_.emplace_back(fmt::format("{} has more than is shown.", list.name));
  }

  json::Array own_rows(const Lookup::List& list) const {
    json::Array rows;
    for (const json::Value& row : *list.rows) {
      const auto equals = [&](const std::string& column) {
        return equals_ignoring_case(json::text_of(row.at(column)), word_);
      };
      const auto holds = [&](const std::string& column) {
        return holds_word(json::text_of(row.at(column)));
      };
      if ((list.exact.empty() && list.within.empty()) || std::ranges::any_of(list.exact, equals) ||
          std::ranges::any_of(list.within, holds))
        rows.push_back(row);
    }
    return rows;
  }

  json::Array models(const Lookup::List& list) {
    // Raw tables hold hexadecimal without its prefix.
    const std::string lower = to_lower(word_);
    const std::string wanted =
        lower.starts_with("0x") && lower.size() > 2 ? lower.substr(2) : lower;
    const auto mentions = [&](const catalog::Entry& entry) {
      return to_lower(entry.sql + entry.description).find(wanted) != std::string::npos;
    };
    const catalog::Ranking ranking =
        finder_.search({.accepts = mentions}, finder_.warehouse().timed(call_.context));
    // The warnings tell of models that were not searched, or may be out of date.
    if (ranking.hits.empty() && !ranking.warnings.empty())
      throw Error(ErrorCode::kUnavailable, join(ranking.warnings, " "), "system_status says why.");
    for (const std::string& warning : ranking.warnings) warnings_.emplace_back(warning);
    if (ranking.hits.size() > kMaxFound) note_cut(list);
    json::Array rows;
    for (const catalog::Hit& hit :
         std::span(ranking.hits).first(std::min(kMaxFound, ranking.hits.size())))
      rows.push_back(
          json::Object{{"name", hit.entry->name},
                       {"description", abbreviate(hit.entry->description, kMaxWordBytes)}});
    return rows;
  }

  json::Array queried(const Lookup::List& list) {
    const warehouse::Warehouse& warehouse = finder_.warehouse();
    warehouse::QueryRequest request{list.sql};
    if (!warehouse.source("", call_.context).engine->dialect().placeholders(list.sql).empty())
      request.params[lookup_.argument] = word_;
    const warehouse::Result result = warehouse.execute(
        toolkit::admit(warehouse, std::move(request), call_), kMaxFound, call_.caller);
    result_ids_[list.name] = result.receipt.id;
    if (result.receipt.truncated) note_cut(list);
    const json::Value all = json::parse(warehouse::rows_as_array(result.rows));
    json::Array rows;
    for (const json::Value& cells : all.as_array()) {
      json::Object& row = rows.emplace_back(json::Object()).get_object();
      for (std::size_t at = 0; at < result.receipt.columns.size(); ++at)
        row[result.receipt.columns[at].name] = cells.at(at);
    }
    return rows;
  }

  const Lookup& lookup_;
  catalog::Finder& finder_;
  mcp::Call& call_;
  std::string word_;
  json::Object result_ids_;
  bool is_truncated_ = false;
  json::Array warnings_;
};

}  // namespace

void add_lookups(mcp::Registry& registry, const packs::Pack& pack, catalog::Finder& finder) {
  for (const Lookup& lookup : pack.lookups) {
    if (registry.find_tool(lookup.name) != nullptr) continue;
    const bool has_sql =
        !std::ranges::all_of(lookup.lists, &std::string::empty, &Lookup::List::sql);
    mcp::Tool tool{.info = {.name = lookup.name,
                            .title = replace_all(lookup.name, "_", " "),
                            .toolset = "custom",
                            .role = has_sql ? Role::kAnalyst : Role::kViewer,
                            .risk = mcp::Risk::kReadOnly,
                            .description = lookup.description}};
    if (!lookup.argument.empty())
      tool.parameters.push_back(
          {lookup.argument, mcp::ValueType::kString, lookup.argument_description, true});
    tool.handler = [lookup, &finder](const json::Object& given, mcp::Call& call) -> json::Fields {
      return LookupCall(lookup, finder, given, call).answer();
    };
    registry.add(std::move(tool));
  }
}

}  // namespace assay::custom_tools
