#include "platform/store/versioned_json_store.h"

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::store {
namespace {

std::string encode(const json::Object& body) {
  std::string text = json::write(body);
  if (text.size() <= VersionedJsonStore::kMaxBytes) return text;
  throw Error(ErrorCode::kTooLarge,
              "This piece of work would hold more than " +
                  readable_size(VersionedJsonStore::kMaxBytes) + ".",
              "Finish it, and start another.");
}

}  // namespace

// The time also says which is the caller's latest, so no two share it.
std::int64_t VersionedJsonStore::next_time(const Caller& owner) const {
  const auto last =
      store_.run("SELECT COALESCE(MAX(updated_at), 0) FROM dossiers WHERE kind = $1 AND owner = $2",
                 {kind_, owner.id});
  return std::max(unix_milliseconds(), last.at(0).integer(0) + 1);
}

void VersionedJsonStore::create(const std::string& id, const json::Object& body,
                                const Caller& owner) {
  store_.run_durably(
      "INSERT INTO dossiers (id, kind, owner, revision, updated_at, body) VALUES ($1, $2, $3, 0, "
      "$4, $5)",
      {id, kind_, owner.id, next_time(owner), encode(body)});
}

std::optional<VersionedJsonStore::Entry> VersionedJsonStore::find(const std::string& id,
                                                                  const Caller& caller) const {
  const auto found =
      store_.run("SELECT updated_at, body FROM dossiers WHERE id = $1 AND kind = $2 AND owner = $3",
                 {id, kind_, caller.id});
  if (found.empty()) return std::nullopt;
  return Entry{id, found.front().integer(0), json::Record::parse(found.front().text(1))};
}

std::vector<VersionedJsonStore::Entry> VersionedJsonStore::latest(const Caller& caller,
                                                                  std::int64_t limit) const {
  std::vector<Entry> found;
  for (const Record& record : store_.run("SELECT id, updated_at, body FROM dossiers WHERE kind = "
                                         "$1 AND owner = $2 ORDER BY updated_at DESC LIMIT $3",
                                         {kind_, caller.id, limit}))
    found.push_back({record.text(0), record.integer(1), json::Record::parse(record.text(2))});
  return found;
}

bool VersionedJsonStore::change(const std::string& id, const Caller& caller,
                                const std::function<json::Object(const json::Record&)>& edit) {
  while (true) {
    const auto found =
        store_.run("SELECT revision, body FROM dossiers WHERE id = $1 AND kind = $2 AND owner = $3",
                   {id, kind_, caller.id});
    if (found.empty()) return false;
    const std::string body = encode(edit(json::Record::parse(found.front().text(1))));
    if (!store_
             .run_durably("UPDATE dossiers SET revision = revision + 1, updated_at = $3, body = $4 "
                          "WHERE id = $1 AND revision = $2 RETURNING id",
                          {id, found.front().integer(0), next_time(caller), body})
             .empty())
      return true;
  }
}

bool VersionedJsonStore::is_taken(const std::string& id) const {
  return !store_.run("SELECT kind FROM dossiers WHERE id = $1", {id}).empty();
}

}  // namespace assay::store
