#include "features/dashboards/uploads.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::dashboards {

void check_page_text(std::string_view text) {
  if (text.size() > kMaxPageBytes)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("A page may have at most {} (8 MB).", readable_size(kMaxPageBytes)),
                "Query its data instead of putting it in the page.");
  if (contains(text, '\0'))
    throw Error(ErrorCode::kInvalidArgument, "A page cannot hold a NUL character.");
}

void check_checksum(std::string_view content, std::string_view expected) {
  if (const std::string actual = sha256(content);
      !expected.empty() && !equals_ignoring_case(trim(expected), actual))
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("The checksum is wrong: these {} bytes have the sha256 {}.",
                            content.size(), actual),
                "Nothing was changed. Send the content again.");
}

Uploads::Upload Uploads::put(const std::string& id, const std::string& text, bool appends,
                             std::string_view checksum, const Caller& owner) {
  const std::string before = id.empty() ? "" : read(id, owner);
  Upload upload{id.empty() ? random_id("art_") : id, appends ? before + text : text};
  check_page_text(upload.content);
  check_checksum(upload.content, checksum);
  const std::int64_t expires_at = unix_milliseconds() + (kHours * 3'600'000);
  if (id.empty()) {
    store_.run("DELETE FROM uploads WHERE expires_at < $1", {unix_milliseconds()});
    if (store_.run("SELECT count(*) FROM uploads WHERE owner = $1", {owner.id})
            .front()
            .integer(0) >= kMaxEach)
      throw Error(ErrorCode::kTooLarge, fmt::format("You have {} uploads already.", kMaxEach),
                  "Give the artifact_id of one, to replace it.");
    store_.run_durably(
        "INSERT INTO uploads (id, owner, expires_at, bytes, content) VALUES ($1, $2, $3, $4, $5)",
        {upload.id, owner.id, expires_at, std::ssize(upload.content), upload.content});
  } else if (store_
                 .run_durably("UPDATE uploads SET expires_at = $2, bytes = $3, content = $4 WHERE "
                              "id = $1 AND bytes = $5 RETURNING bytes",
                              {id, expires_at, std::ssize(upload.content), upload.content,
                               std::ssize(before)})
                 .empty()) {
    throw Error(ErrorCode::kInvalidArgument,
                "Another chunk was added at the same time, so this one was not.",
                "Send chunks one after another.");
  }
  return upload;
}

std::string Uploads::read(const std::string& id, const Caller& caller) const {
  const auto found =
      store_.run("SELECT content FROM uploads WHERE id = $1 AND owner = $2 AND expires_at > $3",
                 {id, caller.id, unix_milliseconds()});
  if (found.empty())
    throw Error(
        ErrorCode::kNotFound,
        fmt::format("There is no artifact {}. One expires after {} hours.", abbreviate(id), kHours),
        "Send it again with upload_artifact.")
        .about("artifact");
  return found.front().text(0);
}

}  // namespace assay::dashboards
