#include "features/documents/links.h"
#include "features/documents/tools/common.h"
#include "features/documents/tools/tools.h"

namespace assay::documents {
namespace {

using Entry = Shard::Entry;

constexpr std::size_t kMaxEntities = 30;
constexpr std::size_t kMaxListed = 50;
// Each is read, to see that it has the name and not only its words.
constexpr std::size_t kMaxCandidates = 300;

// What one reader can learn of how their documents relate.
class Graph {
 public:
  Graph(DocumentsContext& feature, const Call& call)
      : library_(feature.library),
        reader_(feature.library.reader(call.caller)),
        view_(feature.view_for(reader_, call.context)),
        links_(view_),
        glossary_(feature.glossary(warnings_, call.context)) {}

  const Links& links() const { return links_; }
  const Glossary& glossary() const { return *glossary_; }

  const std::vector<const Entity*>& entities_of(const Entry& entry) {
    const auto [known, is_new] = mentions_.try_emplace(entry.id);
    const auto document = is_new ? library_.read(entry.id, reader_) : std::nullopt;
    if (document)
      known->second = glossary_->mentioned_in(document->facts.title + "\n\n" + document->body);
    return known->second;
  }

  std::vector<const Entry*> mentioning(const Entity& entity) {
    std::vector<const Entry*> found;
    for (const std::string& name : std::set(entity.names.begin(), entity.names.end())) {
      for (const Entry* entry : view_.with_words(name)) {
        if (mentions_.size() >= kMaxCandidates && !mentions_.contains(entry->id)) {
          is_partial_ = true;
        } else if (contains(entities_of(*entry), &entity) && !contains(found, entry)) {
          found.push_back(entry);
        }
      }
    }
    return found;
  }

  void relate(const std::string& subject, const char* predicate, const std::string& object) {
    is_partial_ = is_partial_ || relations_.size() == kMaxListed;
    if (relations_.size() < kMaxListed)
      relations_.push_back(
          json::Object{{"subject", subject}, {"predicate", predicate}, {"object", object}});
  }

  // Returns the documents at the other ends.
  std::vector<const Entry*> relate_links(const Entry& entry) {
    std::vector<const Entry*> others = links_.from(entry);
    for (const Entry* target : others) relate(entry.facts.title, "links_to", target->facts.title);
    for (const Entry* source : links_.to(entry)) {
      relate(source->facts.title, "links_to", entry.facts.title);
      if (!contains(others, source)) others.push_back(source);
    }
    return others;
  }

  json::Object finish(json::Object reply, const char* list, json::Array documents) && {
    reply["truncated"] = is_partial_ || documents.size() > kMaxListed;
    documents.resize(std::min(documents.size(), kMaxListed));
    reply.insert({{"relations", std::move(relations_)},
                  {list, std::move(documents)},
                  {"warnings", json::strings(warnings_)}});
    return reply;
  }

 private:
  const Library& library_;
  Reader reader_;
  View view_;
  Links links_;
  std::vector<std::string> warnings_;
  std::shared_ptr<const Glossary> glossary_;
  std::map<std::int64_t, std::vector<const Entity*>> mentions_;
  json::Array relations_;
  bool is_partial_ = false;
};

json::Object entry_of(const Entry& entry) {
  return {{"doc_id", entry.id},
          {"title", abbreviate(entry.facts.title, 150)},
          {"source", entry.facts.source}};
}

struct RelatedArguments {
  std::int64_t doc_id = 0;
};

json::Object related(DocumentsContext& feature, const RelatedArguments& given, Call& call) {
  Graph graph(feature, call);
  const Entry* entry = graph.links().with_id(given.doc_id);
  json::Object reply = {
      {"doc_id", given.doc_id}, {"visible", entry != nullptr}, {"entities", json::Array()}};
  if (entry == nullptr) return std::move(graph).finish(std::move(reply), "related", {});

  std::vector<const Entry*> others = graph.relate_links(*entry);
  const std::size_t linked = others.size();
  std::map<const Entry*, std::int64_t> shared;
  const std::vector<const Entity*>& entities = graph.entities_of(*entry);
  for (const Entity* entity : std::span(entities).first(std::min(entities.size(), kMaxEntities))) {
    graph.relate(entry->facts.title, "mentions", entity->label);
    for (const Entry* other : graph.mentioning(*entity)) {
      ++shared[other];
      if (other != entry && !contains(others, other)) others.push_back(other);
    }
  }
  std::ranges::stable_sort(std::span(others).subspan(linked), std::greater(),
                           [&](const Entry* each) { return shared[each]; });
  json::Array documents;
  for (const Entry* other : others) {
    json::Object item = entry_of(*other);
    item.insert({{"shared", shared[other]}, {"is_linked", documents.size() < linked}});
    documents.push_back(std::move(item));
  }
  reply["entities"] = entity_entries(entities, kMaxEntities);
  return std::move(graph).finish(std::move(reply), "related", std::move(documents));
}

struct EntityArguments {
  std::string name;
};

json::Object entity(DocumentsContext& feature, const EntityArguments& given, Call& call) {
  Graph graph(feature, call);
  const Entity* object = graph.glossary().named(given.name);
  const Entry* document = graph.links().titled(given.name);
  std::vector<const Entry*> found;
  if (object != nullptr) {
    for (const std::string& parent : object->reads) graph.relate(object->label, "reads", parent);
    for (const Entity& other : graph.glossary().entities()) {
      if (contains(other.reads, object->label)) graph.relate(other.label, "reads", object->label);
    }
    found = graph.mentioning(*object);
    for (const Entry* entry : found) graph.relate(entry->facts.title, "mentions", object->label);
  } else if (document != nullptr) {
    found = graph.relate_links(*document);
    found.insert(found.begin(), document);
  }
  json::Array documents;
  for (const Entry* entry : found) documents.push_back(entry_of(*entry));
  const std::string kind = object != nullptr ? object->kind : document != nullptr ? "document" : "";
  return std::move(graph).finish(
      {{"entity", object != nullptr ? object->label : abbreviate(given.name, 300)},
       {"found", !kind.empty()},
       {"kind", json::string_or_null(kind)}},
      "docs", std::move(documents));
}

}  // namespace

void add_relation_tools(mcp::Registry& registry, DocumentsContext& feature) {
  registry.add(mcp::make_tool<RelatedArguments>(
      {.name = "brain_related",
       .title = "Find related documents",
       .toolset = "documents",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Get the tables, cubes and metrics that a document mentions, and the "
                      "documents that it is linked with or shares them with.",
       .example = R"({"doc_id": 146150739444354})"},
      {id_argument<RelatedArguments>()}, std::bind_front(related, std::ref(feature))));
  registry.add(mcp::make_tool<EntityArguments>(
      {.name = "brain_entity",
       .title = "Find the documents on a table or metric",
       .toolset = "documents",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "Get the documents that mention a table, cube or metric, or that link to a document.",
       .example = R"({"name": "flights"})"},
      {Argument<EntityArguments>("name", &EntityArguments::name, "Its name, or a document's title.")
           .required()},
      std::bind_front(entity, std::ref(feature))));
}

}  // namespace assay::documents
