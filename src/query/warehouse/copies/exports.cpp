#include "query/warehouse/copies/exports.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/time.h"
#include "query/warehouse/copies/xlsx_sink.h"
#include "query/warehouse/outage.h"

namespace assay::warehouse {
namespace {

constexpr std::string_view kFolder = "exports/";
constexpr std::string_view kNoRequest = "{}";
// In the order of Export::Format.
constexpr std::array kExtensions = {"csv", "parquet", "xlsx"};

std::string export_key(std::string_view name) {
  return fmt::format("{}{}", kFolder, name);
}

}  // namespace

void Exports::expire() {
  for (const store::Record& expired :
       store_.run("DELETE FROM exports WHERE created_at < $1 RETURNING blob_key",
                  {unix_milliseconds() - kept_milliseconds_}))
    store_.remove_blob(expired.text(0));
}

// The record comes before the blob: after a crash between the two it expires, where a lone blob
// never would.
void Exports::record(const std::string& key, std::uint64_t bytes, std::string_view request,
                     std::span<const Origin> origins, const Caller& owner) {
  const auto allowance = static_cast<std::int64_t>(2 * copier_.max_bytes());
  store_.run(
      "INSERT INTO exports (blob_key, owner, created_at, request, size_bytes, origins) "
      "VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
      {key, owner.id, unix_milliseconds(), request, static_cast<std::int64_t>(bytes),
       json::write(encode_origins(origins))});
  if (store_
          .run("DELETE FROM exports WHERE blob_key = $1 AND (SELECT CAST(SUM(size_bytes) AS "
               "BIGINT) FROM exports "
               "WHERE owner = $2) > $3 RETURNING blob_key",
               {key, owner.id, allowance})
          .empty())
    return;
  throw Error(ErrorCode::kTooLarge,
              fmt::format("Your exports would together take more than {}, which is twice "
                          "ASSAY_MAX_EXPORT_GB.",
                          readable_size(allowance)),
              "list_exports shows them, and delete_export makes room.");
}

fs::path Exports::keep(std::string_view bytes, std::string_view label, std::string_view extension,
                       const Caller& owner, std::span<const Origin> origins) {
  expire();
  std::string name(label.substr(0, 60));
  std::ranges::replace_if(name, std::not_fn(is_word_char), '_');
  const std::string key = export_key(fmt::format("{}{}.{}", name, random_id("_"), extension));
  record(key, bytes.size(), kNoRequest, origins, owner);
  store_.put_blob(key, bytes);
  store_.fetch_blob(key);
  return store_.blob_file(key);
}

Export Exports::make(const Admitted& query, Export::Format format, const std::string& label,
                     const Caller& owner, const CallContext& context) {
  expire();
  constexpr std::string_view kDraft = "export";
  Copier::TemporaryEngine temporary(copier_.launch());
  Export made{format == Export::Format::kCsv ? copier_.to_csv(query, temporary, kDraft, context)
              : format == Export::Format::kParquet
                  ? copier_.to_parquet(query, temporary, kDraft, context)
                  : copy_to_xlsx(query, temporary.file(kDraft), copier_.max_bytes(), context)};
  made.content.caveats.clear();  // Caveats concern only queries on a copy.
  Sha256 hash;
  read_in_chunks(temporary.file(kDraft), [&](std::string_view chunk) {
    context.check();
    hash.add(chunk);
    made.bytes += chunk.size();
  });
  made.sha256 = std::move(hash).finish();

  const std::string key =
      export_key(fmt::format("{}{}.{}", replace_all(label, "-", "_"), random_id("_"),
                             kExtensions.at(static_cast<std::size_t>(format))));
  const std::int64_t now = unix_milliseconds();
  outlast_outage(store_, context, [&] {
    record(key, made.bytes, query.request().encode(), query.origins(), owner);
    store_.adopt_blob(key, temporary.file(kDraft));
  });
  made.path = store_.blob_file(key);
  made.expires_at = now + kept_milliseconds_;
  return made;
}

std::optional<fs::path> Exports::find(const std::string& name, const Caller* owner) {
  const std::string key = export_key(name);
  const auto found =
      store_.run("SELECT owner FROM exports WHERE blob_key = $1 AND created_at >= $2",
                 {key, unix_milliseconds() - kept_milliseconds_});
  if (found.empty() || (owner != nullptr && found.front().text(0) != owner->id) ||
      !store_.fetch_blob(key))
    return std::nullopt;
  return store_.blob_file(key);
}

void Exports::check_still_readable(const std::string& name, const Warehouse& warehouse,
                                   const CallContext& context) {
  for (const store::Record& record :
       store_.run("SELECT origins, request, size_bytes FROM exports WHERE blob_key = $1",
                  {export_key(name)})) {
    Origins origins = decode_origins(json::parse(record.text(0)));
    // An export of store format 6 has its request alone.
    if (record.integer(2) == 0 && record.text(1) != kNoRequest) {
      try {
        origins = warehouse.admit(QueryRequest::decode(record.text(1)), context).origins();
      } catch (const Error& error) {
        // Its tables are now unknown, which is safe only where no table can be revoked or private.
        const bool has_rights = std::ranges::any_of(warehouse.sources(), [](const Source& source) {
          return source.is_server() || source.is_private;
        });
        if (has_rights || error.code() != ErrorCode::kNotFound) throw;
      }
    }
    warehouse.check_still_readable(origins, "That export", context);
  }
}

std::vector<Exports::Summary> Exports::list(const Caller& caller) {
  expire();
  std::vector<Summary> all;
  for (const store::Record& record : store_.run(
           "SELECT blob_key, owner, created_at, size_bytes FROM exports WHERE owner = $1 OR $2 = 1",
           {caller.id, std::int64_t{caller.role == Role::kAdmin}})) {
    all.push_back({record.text(0).substr(kFolder.size()), record.text(1), record.integer(2),
                   record.integer(3)});
  }
  std::ranges::sort(all, {}, &Summary::name);
  return all;
}

void Exports::remove(const std::string& name, const Caller& caller) {
  if (store_
          .run_durably("DELETE FROM exports WHERE blob_key = $1 AND (owner = $2 OR $3 = 1) "
                       "RETURNING blob_key",
                       {export_key(name), caller.id, std::int64_t{caller.role == Role::kAdmin}})
          .empty()) {
    throw Error(ErrorCode::kNotFound, fmt::format("There is no export {}.", abbreviate(name)),
                "list_exports shows yours.");
  }
  store_.remove_blob(export_key(name));
}

}  // namespace assay::warehouse
