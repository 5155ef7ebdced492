#include "warehouse/copies/exports.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::warehouse {

void Exports::expire() {
  for (const store::Record& expired :
       store_.run("DELETE FROM exports WHERE created_at < $1 RETURNING blob_key",
                  {unix_milliseconds() - kept_milliseconds_}))
    store_.remove_blob(expired.text(0));
}

fs::path Exports::keep(std::string_view bytes, std::string_view label, std::string_view extension,
                       const Caller& owner) {
  expire();
  std::string name(label.substr(0, 60));
  std::ranges::replace_if(name, std::not_fn(is_word_char), '_');
  const std::string key = fmt::format("exports/{}{}.{}", name, random_id("_"), extension);
  store_.run("INSERT INTO exports (blob_key, owner, created_at, request) VALUES ($1, $2, $3, '{}')",
             {key, owner.id, unix_milliseconds()});
  store_.put_blob(key, bytes);
  store_.fetch_blob(key);
  return store_.blob_file(key);
}

Export Exports::make(const Admitted& query, Export::Format format, const std::string& label,
                     const Caller& owner, const Control& control) {
  expire();
  constexpr std::string_view kDraft = "export";
  const bool is_csv = format == Export::Format::kCsv;
  Copier::Workshop workshop(copier_.launch());
  Export made{is_csv ? copier_.to_csv(query, workshop, kDraft, control)
                     : copier_.to_parquet(query, workshop, kDraft, control)};
  made.content.caveats.clear();  // They are for queries here.
  Sha256 hash;
  read_in_chunks(workshop.file(kDraft), [&](std::string_view chunk) {
    control.check();
    hash.add(chunk);
    made.bytes += chunk.size();
  });
  made.sha256 = std::move(hash).finish();

  const std::string key = fmt::format("exports/{}{}.{}", replace_all(label, "-", "_"),
                                      random_id("_"), is_csv ? "csv" : "parquet");
  const std::int64_t now = unix_milliseconds();
  // The record comes first: after a crash between the two it expires, where a lone blob never
  // would.
  store_.run("INSERT INTO exports (blob_key, owner, created_at, request) VALUES ($1, $2, $3, $4)",
             {key, owner.id, now, query.request().encode()});
  store_.adopt_blob(key, workshop.file(kDraft));
  made.path = store_.blob_file(key);
  made.expires_at = now + kept_milliseconds_;
  return made;
}

std::optional<fs::path> Exports::find(const std::string& name, const Caller* owner) {
  const std::string key = "exports/" + name;
  const auto found =
      store_.run("SELECT owner FROM exports WHERE blob_key = $1 AND created_at >= $2",
                 {key, unix_milliseconds() - kept_milliseconds_});
  if (found.empty() || (owner != nullptr && found.front().text(0) != owner->id) ||
      !store_.fetch_blob(key))
    return std::nullopt;
  return store_.blob_file(key);
}

}  // namespace assay::warehouse
