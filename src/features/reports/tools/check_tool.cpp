#include <ranges>

#include "base/text.h"
#include "features/reports/page/markdown.h"
#include "features/reports/tools/context.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxCheckedBytes = std::size_t{1} << 20U;
constexpr std::size_t kMaxDefaultResults = 20;
constexpr std::size_t kMaxSupportedShown = 100;

struct CheckArguments {
  std::string text;
  std::vector<std::string> result_ids;
  std::string analysis_id;
};

void load_latest(std::span<const std::string> result_ids, Tables& tables) {
  for (const std::string& id : std::views::reverse(result_ids)) {
    if (tables.all().size() == kMaxDefaultResults) return;
    try {
      tables.get(id);
    } catch (const Error& error) {
      // A result that has expired, or may no longer be read, supports nothing.
      if (error.code() == ErrorCode::kTooLarge) return;
      if (error.code() != ErrorCode::kNotFound && error.code() != ErrorCode::kNotAllowed) throw;
    }
  }
}

// A supported claim, with just enough to cite it by.
json::Object brief_of(const json::Value& figure) {
  json::Object brief = {{"text", figure.at("text")}};
  const json::Value& operands = json::member(figure, "operands");
  const json::Value& source =
      operands.is_array() && !operands.get_array().empty() ? operands.at(0) : figure;
  for (const char* key : {"result_id", "column"}) {
    if (const json::Value& value = json::member(source, key); !value.is_null()) brief[key] = value;
  }
  if (const json::Value& formula = json::member(figure, "formula"); !formula.is_null())
    brief["formula"] = formula;
  return brief;
}

json::Object check_text(ReportContext& feature, const CheckArguments& given, mcp::Call& call) {
  if (given.text.size() > kMaxCheckedBytes)
    throw Error(ErrorCode::kTooLarge, "text has at most " + readable_size(kMaxCheckedBytes) + ".",
                "Check it in parts.");
  const Progress progress = feature.progress(call.caller, given.analysis_id);
  Tables tables(feature.warehouse, call.caller, call.context);
  for (const std::string& id : given.result_ids) tables.get(id);
  if (given.result_ids.empty()) load_latest(progress.result_ids, tables);
  Sheet sheet(tables, feature.charts, call.caller);
  Blocks blocks(sheet);
  write_markdown(sheet, blocks, given.text, {});
  CheckedText checked = sheet.finish(supported_claims(progress.claims, tables));

  json::Array supported;
  for (const json::Value& figure : checked.figures) {
    // A passed claim supports nothing once its results may no longer be read.
    if (const json::Array* own =
            json::member(json::member(figure, "claim"), "result_ids").if_array()) {
      for (const json::Value& id : *own) tables.get(std::string(json::text_of(id)));
    }
    if (figure.at("kind") != "unverified" && supported.size() < kMaxSupportedShown)
      supported.push_back(brief_of(figure));
  }
  json::Array ids;
  for (const auto& [id, table] : tables.all()) ids.emplace_back(id);
  json::Object reply = {{"all_supported", checked.unverified.empty()},
                        {"figures", checked.counts_by_kind()}};
  reply["unverified"] = std::move(checked.unverified);
  reply["supported"] = std::move(supported);
  reply["result_ids"] = std::move(ids);
  reply["warnings"] = json::strings(sheet.warnings());
  return reply;
}

}  // namespace

void add_check_tool(mcp::Registry& registry, ReportContext& feature) {
  using CheckArgument = mcp::Argument<CheckArguments>;
  registry.add(mcp::make_tool<CheckArguments>(
      {.name = "check_text",
       .title = "Check an answer",
       .toolset = "reports",
       .listing = mcp::Listing::kWithCore,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Check your answer's claims against its results before you give it. Correct "
                      "those in unverified.",
       .example =
           R"({"text": "ORD had the most flights, about 166k.", "result_ids": ["r_8d0bf08efadb608b"]})"},
      {CheckArgument("text", &CheckArguments::text, "Markdown.").required(),
       CheckArgument("result_ids", &CheckArguments::result_ids, "By default your latest."),
       analysis_argument<CheckArguments>()},
      std::bind_front(check_text, std::ref(feature))));
}

}  // namespace assay::reports
