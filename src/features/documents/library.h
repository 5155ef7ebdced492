#pragma once

#include <functional>
#include <optional>

#include "base/error.h"
#include "features/documents/access.h"

namespace assay::documents {

inline constexpr std::size_t kMaxTitleBytes = 300;
// The value of Facts::roles_from when an admin has set the document's roles.
inline constexpr const char* kByAdmin = "admin";

// What is known of a document, beside its text.
struct Facts {
  std::string source;
  std::string title;
  std::string folder = "/";
  std::string uri;
  std::string author;
  std::string type;
  std::int64_t occurred_at = 0;  // 0 when it is not known.
  std::int64_t ingested_at = 0;
  std::vector<std::string> links;
  std::string added_by;
  // No reader is shown the members from here on.
  std::string file;           // The file that it was crawled from.
  std::string roles_from;     // The folder whose crawl gave it its roles, or kByAdmin.
  bool is_withdrawn = false;  // Removed by an admin, so no crawl brings it back.
  // The hash of a removed document's text, by which a crawl knows it in another place.
  std::string digest;
};

struct Document {
  std::int64_t id = 0;  // Random, so that ids do not count the hidden ones.
  std::int64_t revision = 0;
  Facts facts;
  Audience audience;
  std::string body;
  bool is_removed = false;
};

// The error for a hidden document, which is also the error for a missing one.
Error not_visible();

// The stored documents. Only read() heeds who is asking. Thread-safe.
class Library {
 public:
  static constexpr std::size_t kBuckets = 16;

  // Where a document is. An audience's documents are spread over buckets.
  struct Placing {
    std::int64_t id = 0;
    std::int64_t revision = 0;
    bool is_removed = false;
    Audience audience;
    std::size_t bucket = 0;
  };

  struct Put {
    std::int64_t id = 0;
    std::set<std::string> roles;
    bool is_changed = false;
  };

  explicit Library(store::Store& store) : store_(store) {}

  Reader reader(const Caller& caller) const { return {store_, caller}; }
  Grants grants() const { return Grants(store_); }

  // put() adds a document, or replaces the one of the same `origin`, which keeps its id and its
  // exclusions. `decide` gets the old document (a removed one, the first time) and the new one with
  // the old roles. It may change those roles, and returns whether to go on.
  using Decide = std::function<bool(const Document& old, Document& next)>;
  std::optional<Put> put(const std::string& origin, const Facts& facts, const std::string& body,
                         const Decide& decide);
  // Edits a stored document. Throws not_visible() for one that is missing.
  void change(std::int64_t id, const std::function<void(Document&)>& edit);

  std::optional<Document> read(std::int64_t id, const Reader& reader) const;

  // Where each document that changed after `revision` now is, in the order of the changes.
  std::vector<Placing> changes_after(std::int64_t revision) const;
  void visit_bucket(const Audience& audience, std::size_t bucket,
                    const std::function<void(Document)>& visit) const;
  // Every document, whoever may see it, without its body.
  std::vector<Document> all() const;
  // The crawled documents that `is_wanted` picks, removed ones too, each with its digest and no
  // body.
  std::vector<Document> crawled(const std::function<bool(const Document&)>& is_wanted) const;

 private:
  // Returns false when the stored document is no longer at `document`'s revision, which is 0 for a
  // new one.
  bool save(const std::string& origin, const Document& document);

  store::Store& store_;
};

}  // namespace assay::documents
