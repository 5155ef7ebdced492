#include "features/documents/library.h"

#include "base/hash.h"
#include "base/json_record.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::documents {
namespace {

constexpr std::string_view kSelect =
    "SELECT id, revision, shard, roles, exclusions, facts, body, origin FROM documents WHERE ";
constexpr std::string_view kSelectHeads =
    "SELECT id, revision, shard, roles, exclusions, facts, '' FROM documents";
constexpr std::size_t kOriginCell = 7;

// Users' stores hold this shape: add to it, and never rename.
std::string encode(const Facts& facts) {
  return json::write(json::Object{{"source", facts.source},
                                  {"title", facts.title},
                                  {"folder", facts.folder},
                                  {"uri", facts.uri},
                                  {"author", facts.author},
                                  {"type", facts.type},
                                  {"occurred_at", facts.occurred_at},
                                  {"ingested_at", facts.ingested_at},
                                  {"links", json::strings(facts.links)},
                                  {"added_by", facts.added_by},
                                  {"file", facts.file},
                                  {"roles_from", facts.roles_from},
                                  {"is_withdrawn", facts.is_withdrawn},
                                  {"digest", facts.digest}});
}

Facts facts_of(std::string_view encoded) {
  const auto facts = json::Record::parse(encoded);
  return {facts.text("source"),         facts.text("title"),
          facts.text("folder"),         facts.text("uri"),
          facts.text("author"),         facts.text("type"),
          facts.integer("occurred_at"), facts.integer("ingested_at"),
          facts.texts("links"),         facts.text("added_by"),
          facts.text("file"),           facts.text("roles_from"),
          facts.truth("is_withdrawn"),  facts.text("digest")};
}

Audience audience_of(const store::Record& record) {
  Audience audience;
  const json::Value roles = json::parse(record.text(3));
  for (const json::Value& role : roles.as_array()) audience.roles.emplace(json::text_of(role));
  const json::Value exclusions = json::parse(record.text(4));
  for (const auto& each : exclusions.as_object())
    audience.exclusions.emplace(each.key(), json::text_of(each.value()));
  return audience;
}

Document decode(const store::Record& record) {
  return {record.integer(0),   record.integer(1), facts_of(record.text(5)),
          audience_of(record), record.text(6),    record.text(2).empty()};
}

std::size_t bucket_of(std::int64_t id) {
  return static_cast<std::size_t>(id) % Library::kBuckets;
}

// Users' stores hold these.
std::string shard_of(const Audience& audience, std::size_t bucket) {
  return sha256(audience.key()) + std::to_string(bucket);
}

// JSON holds it exactly, and so does any client.
std::int64_t random_number() {
  constexpr std::size_t kHexDigits = 12;
  return std::stoll(random_id("").substr(0, kHexDigits), nullptr, 16) + 1;
}

}  // namespace

Error not_visible() {
  return Error(ErrorCode::kNotFound, "There is no such document that you may see.",
               "brain_browse lists those that you may.")
      .about("document");
}

bool Library::save(const std::string& origin, const Document& document) {
  json::Object exclusions;
  for (const auto& [principal, reason] : document.audience.exclusions)
    exclusions[principal] = reason;
  const std::set<std::string>& roles = document.audience.roles;
  const std::string shard =
      document.is_removed ? "" : shard_of(document.audience, bucket_of(document.id));
  // Revisions are unique, so they are committed in their order, and a reader misses none.
  return !store_
              .run_durably(
                  "INSERT INTO documents (id, origin, revision, shard, facts, roles, exclusions, "
                  "body) VALUES ($1, $2, "
                  "(SELECT COALESCE(MAX(revision), 0) + 1 FROM documents), $3, $4, $5, $6, $7) "
                  "ON CONFLICT (origin) DO UPDATE SET revision = excluded.revision, shard = $3, "
                  "facts = $4, "
                  "roles = $5, exclusions = $6, body = $7 WHERE documents.revision = $8 RETURNING "
                  "id",
                  {document.id, origin, shard, encode(document.facts),
                   json::write(json::strings(std::vector(roles.begin(), roles.end()))),
                   json::write(exclusions), document.body, document.revision})
              .empty();
}

std::optional<Library::Put> Library::put(const std::string& origin, const Facts& facts,
                                         const std::string& body, const Decide& decide) {
  const std::string key = sha256(origin);
  Document next{.facts = facts, .body = body};
  while (true) {
    const auto found = store_.run(std::string(kSelect) + "origin = $1", {key});
    const Document old =
        found.empty() ? Document{.id = random_number(), .is_removed = true} : decode(found.front());
    next.id = old.id;
    next.revision = old.revision;
    next.audience = old.audience;
    next.facts.roles_from = old.facts.roles_from;
    if (!decide(old, next)) return std::nullopt;
    next.facts.ingested_at = old.facts.ingested_at;
    const bool is_changed = old.is_removed || old.body != next.body ||
                            old.audience.roles != next.audience.roles ||
                            old.audience.exclusions != next.audience.exclusions ||
                            encode(old.facts) != encode(next.facts);
    next.facts.ingested_at = unix_milliseconds();
    if (!is_changed || save(key, next)) return Put{next.id, next.audience.roles, is_changed};
  }
}

void Library::change(std::int64_t id, const std::function<void(Document&)>& edit) {
  while (true) {
    const auto found = store_.run(std::string(kSelect) + "id = $1 AND shard <> ''", {id});
    if (found.empty()) throw not_visible();
    Document document = decode(found.front());
    edit(document);
    // Its audience stays, in case it comes back, here or in another place.
    if (document.is_removed)
      document = {document.id,
                  document.revision,
                  {.file = document.facts.file,
                   .roles_from = document.facts.roles_from,
                   .is_withdrawn = document.facts.is_withdrawn,
                   .digest = sha256(document.body)},
                  document.audience,
                  "",
                  true};
    if (save(found.front().text(kOriginCell), document)) return;
  }
}

std::optional<Document> Library::read(std::int64_t id, const Reader& reader) const {
  const auto found = store_.run(std::string(kSelect) + "id = $1 AND shard <> ''", {id});
  if (found.empty() || !reader.may_see(audience_of(found.front()))) return std::nullopt;
  return decode(found.front());
}

std::vector<Library::Placing> Library::changes_after(std::int64_t revision) const {
  std::vector<Placing> changes;
  for (const store::Record& record :
       store_.run("SELECT id, revision, shard, roles, exclusions FROM documents WHERE revision > "
                  "$1 ORDER BY revision",
                  {revision}))
    changes.push_back({record.integer(0), record.integer(1), record.text(2).empty(),
                       audience_of(record), bucket_of(record.integer(0))});
  return changes;
}

void Library::visit_bucket(const Audience& audience, std::size_t bucket,
                           const std::function<void(Document)>& visit) const {
  const std::string shard = shard_of(audience, bucket);
  for (std::int64_t after = 0;;) {
    const auto page = store_.run(
        std::string(kSelect) + "shard = $1 AND id > $2 ORDER BY id LIMIT 50", {shard, after});
    if (page.empty()) return;
    for (const store::Record& record : page) visit(decode(record));
    after = page.back().integer(0);
  }
}

std::vector<Document> Library::all() const {
  std::vector<Document> documents;
  for (const store::Record& record :
       store_.run(std::string(kSelectHeads) + " WHERE shard <> '' ORDER BY id", {}))
    documents.push_back(decode(record));
  return documents;
}

std::vector<Document> Library::crawled(
    const std::function<bool(const Document&)>& is_wanted) const {
  std::vector<Document> documents;
  for (const store::Record& head : store_.run(std::string(kSelectHeads), {})) {
    Document document = decode(head);
    if (document.facts.file.empty() || !is_wanted(document)) continue;
    for (const store::Record& record :
         store_.run("SELECT body FROM documents WHERE id = $1 AND shard <> ''", {document.id}))
      document.facts.digest = sha256(record.text(0));
    documents.push_back(std::move(document));
  }
  return documents;
}

}  // namespace assay::documents
