#include "features/semantic/layer/loaded.h"

#include "base/text.h"

namespace assay::semantic {
namespace {

// Enough to tell what a metric is about. The index would grow with metrics times dimensions.
constexpr std::size_t kIndexedDimensions = 60;

catalog::Entry entry_for(const Model& model, const Member& member, const std::string& source) {
  const MetricFacts facts(model, member, kIndexedDimensions);
  const Topic& topic = model.topic_of(member);
  const Table& table = model.tables[member.table];
  catalog::Entry entry{
      .kind = catalog::Entry::Kind::kMetric, .id = member.name, .name = member.name};
  entry.label = member.label;
  entry.source = table.source.empty() ? source : table.source;
  entry.description = member.description + (member.note.empty() ? "" : " " + member.note);
  entry.synonyms = join(facts.metric.synonyms, ", ") + ", " + join(facts.metric.aliases, ", ");
  entry.folders = {table.module.empty() ? topic.name : table.module};
  entry.tier = facts.metric.tier;
  entry.is_executable = facts.objection.empty();
  entry.standing = !entry.is_executable ? 0.7F : topic.is_view ? 1.1F : 1;
  for (const std::string& name :
       std::span(facts.dimensions).first(std::min(facts.dimensions.size(), kIndexedDimensions)))
    entry.columns.push_back({name, name == facts.time ? "time" : ""});
  entry.grains = facts.grains;
  return entry;
}

search::Index index_topics(const Model& model) {
  enum Field : std::uint8_t { kName, kDescription, kMemberNames, kMemberText };
  search::IndexBuilder builder({{3, 0.5F}, {1, 0.5F}, {2, 0.4F}, {0.6F, 0.7F}});
  for (const Topic& topic : model.topics) {
    const std::vector<const Member*> members = public_members(topic);
    if (!members.empty()) {
      builder.add(kName, topic.name + " " + topic.label);
      builder.add(kDescription, topic.description + " " + topic.note);
    }
    for (const Member* member : members) {
      builder.add(kMemberNames,
                  member->name.substr(member->name.find('.') + 1) + " " + member->label);
      if (member->kind == Member::Kind::kMetric)
        builder.add(kMemberNames, join(model.metrics[member->index].synonyms, " "));
    }
    for (const Member* member : members)
      builder.add(kMemberText, member->description + " " + member->note);
    builder.end_document();
  }
  return std::move(builder).finish();
}

}  // namespace

Loaded::Loaded(Model loaded, const std::string& source)
    : model(std::move(loaded)), topics(index_topics(model)) {
  std::vector<catalog::Entry> entries;
  for (const Topic& topic : model.topics) {
    for (const Member* member : public_members(topic)) {
      if (member->kind == Member::Kind::kMetric)
        entries.push_back(entry_for(model, *member, source));
    }
  }
  metrics = std::make_shared<const catalog::Catalog>(std::move(entries));
}

}  // namespace assay::semantic
