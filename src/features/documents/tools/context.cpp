#include "features/documents/tools/tools.h"

#include "query/warehouse/kept_policy.h"

namespace assay::documents {
namespace {

Entity entity_of(const catalog::Hit& hit) {
  const auto label_of = [](const catalog::Entry& entry) {
    return entry.kind == catalog::Entry::Kind::kTable ? entry.table.text() : entry.name;
  };
  const catalog::Entry& entry = *hit.entry;
  const bool is_cube = entry.materialized == "cube";
  Entity entity{is_cube ? "cube" : std::string(entry.kind_name()),
                label_of(entry),
                {entry.name, entry.table.text(), entry.table.table}};
  for (const std::uint32_t parent : entry.parents)
    entity.reads.push_back(label_of(hit.catalog->at(parent)));
  return entity;
}

std::string glossary_key(const warehouse::Warehouse& warehouse, const CallContext& context) {
  return context.database_role() + '\n' + warehouse::view_key(warehouse, context);
}

}  // namespace

std::shared_ptr<const Glossary> DocumentsContext::glossary(std::vector<std::string>& warnings,
                                                           const CallContext& context) {
  std::vector<Entity> entities;
  try {
    catalog::Ranking all =
        finder_.search({"", /*includes_sources=*/true, [](const catalog::Entry&) { return true; }},
                       warehouse().timed(context));
    // A metric keeps its name where a table has the same. Use must not change the order.
    std::ranges::sort(all.hits, {}, [](const catalog::Hit& hit) {
      return std::pair(hit.entry->has_rows(), std::string_view(hit.entry->id));
    });
    std::ranges::transform(all.hits, std::back_inserter(entities), entity_of);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    warnings.push_back(std::string("The catalog cannot be read, so only links are known. ") +
                       error.what());
  }
  auto made = std::make_shared<const Glossary>(std::move(entities));
  glossaries_.keep(glossary_key(warehouse(), context), made);
  return made;
}

std::shared_ptr<const Glossary> DocumentsContext::recent_glossary(const CallContext& context) {
  constexpr double kPatienceSeconds = 3;
  if (auto known = glossaries_.find(glossary_key(warehouse(), context))) return *known;
  std::vector<std::string> ignored;
  return glossary(ignored, context.with_timeout(kPatienceSeconds));
}

}  // namespace assay::documents
