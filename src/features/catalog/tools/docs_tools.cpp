#include "base/nearest.h"
#include "features/catalog/tools/docs_search.h"
#include "features/catalog/tools/replies.h"
#include "features/catalog/tools/tools.h"
#include "toolkit/paging.h"

namespace assay::catalog {
namespace {

using mcp::Argument;
using mcp::Call;

template <std::int64_t Characters>
struct TextArguments {
  std::string location;
  bool full = false;
  std::int64_t max_chars = Characters;
  std::string page_token;
};

using ChunkArguments = TextArguments<6000>;
using BulkArguments = TextArguments<12'000>;

template <class Arguments>
std::vector<Argument<Arguments>> text_arguments(std::vector<Argument<Arguments>> first = {}) {
  first.push_back(Argument<Arguments>("max_chars", &Arguments::max_chars, "Most characters a page.")
                      .between(1, std::nullopt));
  first.push_back(toolkit::page_token_argument<Arguments>());
  return first;
}

struct DocsSearchArguments {
  std::string topic;
  std::int64_t limit = 10;
  std::string page_token;
};

// A section; or a page, with all its sections.
std::pair<std::string, std::string> title_and_text(const ShownDocs& docs,
                                                   std::string_view location) {
  consume(location, "/");
  std::string title;
  std::string text;
  std::vector<std::string> known;
  for (const Section* section : docs.sections()) {
    known.push_back(section->location);
    if (section->location != location && section->page() != location) continue;
    if (title.empty()) title = section->title;
    // MkDocs may give a page's whole text, and then each section's again.
    if (text.find(section->text) != std::string::npos) continue;
    if (!text.empty())
      text += section->text.starts_with('#') ? "\n\n" : "\n\n## " + section->title + "\n\n";
    text += section->text;
  }
  if (title.empty() && text.empty())
    throw Error(ErrorCode::kNotFound, "The docs have no such location.",
                nearest_hint(location, known));
  return {title, docs.scrub(text)};
}

std::string contents_of(const ShownDocs& docs, std::size_t bytes_a_page) {
  std::string text;
  std::string_view page;
  for (const Section* section : docs.sections()) {
    if (std::exchange(page, section->page()) == section->page()) continue;
    text += fmt::format("- {} ({})", section->title, page);
    if (bytes_a_page > 0) text += ": " + brief(docs.scrub(section->text), bytes_a_page);
    text += '\n';
  }
  return text;
}

std::string whole_text(const ShownDocs& docs) {
  std::string text;
  for (const Section* section : docs.sections())
    text += fmt::format("[{}] {}\n{}\n\n", section->location, section->title,
                        docs.scrub(section->text));
  return text;
}

}  // namespace

void add_docs_tools(mcp::Registry& registry, Finder& finder, watched_files::Watched<Docs>& docs) {
  const auto shown = [&finder, &docs](const Call& call) {
    return ShownDocs(finder, docs, finder.warehouse().timed(call.context));
  };
  const std::size_t reply_bytes = finder.warehouse().limits().reply_bytes;
  using S = Argument<DocsSearchArguments>;
  registry.add(mcp::make_tool<DocsSearchArguments>(
      {.name = "search_docs",
       .title = "Search the team's docs",
       .toolset = "docs",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Search the team's documentation. Read a result with get_doc_chunk.",
       .example = R"({"topic": "how delays are measured"})"},
      {S("topic", &DocsSearchArguments::topic, "A question, or a few words.").required(),
       S("limit", &DocsSearchArguments::limit, "Most results a page.").between(1, 50),
       toolkit::page_token_argument<DocsSearchArguments>()},
      [shown, reply_bytes](const DocsSearchArguments& arguments, Call& call) {
        const ShownDocs all = shown(call);
        std::vector<std::string> warnings;
        const std::vector<search::Match> matches = all.search(arguments.topic, warnings);
        return toolkit::with_page(
            {},
            {"results", matches.size(),
             [&](std::size_t at) { return all.describe(matches[at], arguments.topic); },
             static_cast<std::size_t>(arguments.limit), "docs\n" + arguments.topic,
             arguments.page_token},
            warnings, reply_bytes);
      }));
  registry.add(mcp::make_tool<ChunkArguments>(
      {.name = "get_doc_chunk",
       .title = "Read a page of the docs",
       .toolset = "docs",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Read a page or a section of the team's documentation.",
       .example = R"({"location": "delays.md"})"},
      text_arguments<ChunkArguments>(
          {Argument<ChunkArguments>("location", &ChunkArguments::location, "From search_docs.")
               .required()}),
      [shown, reply_bytes](const ChunkArguments& arguments, Call& call) {
        const auto [title, text] = title_and_text(shown(call), arguments.location);
        return toolkit::with_text({{"location", arguments.location}, {"title", brief(title, 200)}},
                                  text, arguments.max_chars, arguments.page_token, reply_bytes);
      }));
  registry.add(mcp::make_tool<ChunkArguments>(
      {.name = "get_docs_overview",
       .title = "List the docs' pages",
       .toolset = "docs",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "List the pages of the team's documentation, with their locations.",
       .example = R"({})"},
      text_arguments<ChunkArguments>(),
      [shown, reply_bytes](const ChunkArguments& arguments, Call& call) {
        return toolkit::with_text({}, contents_of(shown(call), 0), arguments.max_chars,
                                  arguments.page_token, reply_bytes);
      }));
  registry.add(mcp::make_tool<BulkArguments>(
      {.name = "get_docs_context",
       .title = "Read the docs in bulk",
       .toolset = "docs",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Read the opening of each page of the team's documentation, or all of it.",
       .example = R"({})"},
      text_arguments<BulkArguments>({{"full", &BulkArguments::full, "Give every page whole."}}),
      [shown, reply_bytes](const BulkArguments& arguments, Call& call) {
        return toolkit::with_text(
            {}, arguments.full ? whole_text(shown(call)) : contents_of(shown(call), 400),
            arguments.max_chars, arguments.page_token, reply_bytes);
      }));
}

void add_rules_tool(mcp::Registry& registry, const Finder& finder, QueryRules rules) {
  using RulesArguments = TextArguments<30'000>;
  registry.add(mcp::make_tool<RulesArguments>(
      {.name = "get_clickhouse_query_rules",
       .title = "Read ClickHouse's query rules",
       .toolset = "docs",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Read ClickHouse's own best practices for writing fast SQL.",
       .example = R"({})"},
      text_arguments<RulesArguments>(),
      [&finder, rules = std::move(rules)](const RulesArguments& arguments, Call& /*call*/) {
        return toolkit::with_text({{"source_ref", json::string_or_null(rules.revision)}},
                                  rules.text, arguments.max_chars, arguments.page_token,
                                  finder.warehouse().limits().reply_bytes);
      }));
}

}  // namespace assay::catalog
