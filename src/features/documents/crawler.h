#pragma once

#include "base/call_context.h"
#include "base/file.h"
#include "features/documents/library.h"
#include "features/documents/moves.h"

namespace assay::documents {

struct Crawl {
  std::string path;
  std::string source;
  std::optional<std::set<std::string>> roles;
  std::string base_folder;
  bool is_recursive = true;
  std::size_t max_files = 0;
  bool replaces_roles = false;
};

struct Crawled {
  struct Read {
    std::int64_t id = 0;
    std::string title;
    std::string folder;
  };

  std::string source;
  fs::path folder;
  std::vector<Read> documents;
  std::size_t unchanged = 0;
  std::size_t without_roles = 0;
  std::size_t kept_roles = 0;  // Documents that kept other roles than were given.
  std::size_t skipped = 0;
  std::size_t removed = 0;                                  // Documents whose files are gone.
  std::vector<std::pair<std::string, std::string>> errors;  // A file, and the cause.
  bool has_more = false;
  std::vector<std::string> warnings;
};

// Reads folders of documents into the library. It reads nothing outside its roots, wherever a link
// points, and nothing in the `closed` folders.
class Crawler {
 public:
  Crawler(Library& library, std::vector<fs::path> roots, std::vector<fs::path> closed)
      : library_(library), roots_(std::move(roots)), closed_(std::move(closed)) {}

  bool is_configured() const { return !roots_.empty(); }

  // Throws NOT_ALLOWED outside the roots, whether or not the path is there.
  Crawled crawl(const Crawl& request, const CallContext& context);

 private:
  bool permits(const fs::path& canonical) const;
  fs::path resolve(const std::string& path) const;
  std::vector<fs::path> list(const Crawl& request, Crawled& crawled,
                             const CallContext& context) const;
  std::string read(const fs::path& file) const;
  void ingest(const fs::path& file, const Crawl& request, const Moves& moves, Crawled& crawled,
              const CallContext& context);

  void remove_missing(Crawled& crawled, bool has_files);

  Library& library_;
  std::vector<fs::path> roots_;
  std::vector<fs::path> closed_;
};

// A folder in the form "/a/b", however it was written.
std::string normal_folder(std::string_view folder);

}  // namespace assay::documents
