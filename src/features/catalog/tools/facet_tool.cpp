#include "features/catalog/tools/facet_tool.h"

#include "base/text.h"
#include "features/catalog/tools/replies.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::catalog {
namespace {

struct Arguments {
  std::string query;
  std::vector<std::string> entity_types;
  std::string module;
  std::string tier = "all";
  std::vector<std::string> tags;
  std::string owner;
  std::int64_t limit = 30;
  std::string page_token;
};
using A = mcp::Argument<Arguments>;

struct Facet {
  const char* name = "";
  std::vector<std::string> chosen;
  std::function<std::vector<std::string>(const Entry&)> values_of;
  bool needs_all = false;
  std::map<std::string, std::size_t> counts;

  bool admits(const Entry& entry) const {
    if (chosen.empty()) return true;
    const auto has = [values = values_of(entry)](const std::string& wanted) {
      return is_among(values, wanted);
    };
    return needs_all ? std::ranges::all_of(chosen, has) : std::ranges::any_of(chosen, has);
  }

  json::Array write() const {
    constexpr std::size_t kShown = 30;
    std::vector<std::pair<std::string, std::size_t>> sorted(counts.begin(), counts.end());
    std::ranges::stable_sort(sorted, std::greater(), [&](const auto& each) {
      return std::pair(is_among(chosen, each.first), each.second);
    });
    json::Array values;
    for (const auto& [value, count] : std::span(sorted).first(std::min(kShown, sorted.size())))
      values.push_back(json::Object{{"value", value}, {"count", count}});
    return values;
  }
};

std::vector<std::string> one(std::string_view value) {
  return value.empty() ? std::vector<std::string>() : std::vector{std::string(value)};
}

json::Object search(Finder& finder, const Arguments& given, mcp::Call& call) {
  std::array<Facet, 5> facets = {
      {{"entity_types", given.entity_types,
        [](const Entry& entry) { return one(entry.kind_name()); }},
       {"module", one(given.module), [](const Entry& entry) { return one(module_of(entry)); }},
       {"tier", one(given.tier == "all" ? "" : given.tier),
        [](const Entry& entry) { return one(entry.tier); }},
       {"owner", one(given.owner), [](const Entry& entry) { return one(entry.owner); }},
       {"tags", given.tags, [](const Entry& entry) { return entry.tags; }, true}}};
  const Ranking ranking = finder.search(
      {.text = given.query,
       .includes_sources = true,
       .accepts = [](const Entry& entry) { return entry.kind != Entry::Kind::kExposure; }},
      finder.warehouse().timed(call.context));
  std::vector<const Entry*> hits;
  for (const Hit& hit : ranking.hits) {
    const auto misses = std::ranges::count_if(
        facets, [&](const Facet& facet) { return !facet.admits(*hit.entry); });
    if (misses == 0) hits.push_back(hit.entry);
    // A facet's counts say what choosing another of its values would give.
    for (Facet& facet : facets) {
      if (misses > 1 || (misses == 1 && (facet.needs_all || facet.admits(*hit.entry)))) continue;
      for (const std::string& value : facet.values_of(*hit.entry))
        ++facet.counts[abbreviate(value, 100)];
    }
  }
  json::Object counted;
  for (const Facet& facet : facets) counted[facet.name] = facet.write();
  const auto item = [&](std::size_t at) {
    json::Object hit = identify(*hits[at]);
    hit.insert({{"description", brief(hits[at]->description, 200)},
                {"module", module_of(*hits[at])},
                {"tier", hits[at]->tier},
                {"owner", hits[at]->owner},
                {"column_count", hits[at]->columns.size()},
                {"test_count", hits[at]->tests.size()}});
    return hit;
  };
  const std::string scope =
      "?" + join(std::array{given.query, given.module, given.tier, given.owner,
                            join(given.tags, ","), join(given.entity_types, ",")},
                 "\n");
  return toolkit::with_page(
      {{"facets", std::move(counted)}},
      {"hits", hits.size(), item, static_cast<std::size_t>(given.limit), scope, given.page_token},
      ranking.warnings, finder.warehouse().limits().reply_bytes);
}

}  // namespace

void add_facet_tool(mcp::Registry& registry, Finder& finder) {
  registry.add(
      mcp::make_tool<Arguments>({.name = "catalog_search_tool",
                                 .title = "Browse the catalog by facets",
                                 .toolset = "apps",
                                 .role = Role::kViewer,
                                 .risk = mcp::Risk::kReadOnly,
                                 .description = "Narrow the catalog by kind, module, tier, owner "
                                                "and tags, with a count for each of their values.",
                                 .example = R"({"query": "delay", "entity_types": ["metric"]})"},
                                {query_argument<Arguments>(),
                                 A("entity_types", &Arguments::entity_types,
                                   "Any of model, seed, snapshot, source, table and metric."),
                                 A("module", &Arguments::module, "Only this one's."),
                                 A("tier", &Arguments::tier, "Only this one's."),
                                 A("tags", &Arguments::tags, "Only those with all of these."),
                                 A("owner", &Arguments::owner, "Only this one's."),
                                 A("limit", &Arguments::limit, "Most hits a page.").between(1, 200),
                                 toolkit::page_token_argument<Arguments>()},
                                std::bind_front(search, std::ref(finder))));
}

}  // namespace assay::catalog
