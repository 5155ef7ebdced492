#pragma once

#include <functional>
#include <memory>

#include "platform/store/store.h"

namespace assay::journal {

// Where audit lines are kept. Thread-safe.
class Journal {
 public:
  // Takes one line, and returns whether it wants more.
  using Reader = std::function<bool(std::string_view line)>;

  virtual ~Journal() = default;

  // `at` is in Unix milliseconds, and `line` holds no line end.
  virtual void append(std::int64_t at, std::string_view line) = 0;
  // Gives `reader`, newest first, at least the lines from `since` to `until`.
  virtual void read(std::int64_t since, std::int64_t until, const Reader& reader) = 0;
  // Throws UNAVAILABLE when a line could not be kept now.
  virtual void check() = 0;
};

// A journal in `folder`/security_audit_<UTC date>.jsonl. Any number of processes may share the
// folder.
std::unique_ptr<Journal> make_file_journal(fs::path folder);
// A journal in a store that replicas share, and in `files` too, for whatever collects those.
std::unique_ptr<Journal> make_shared_journal(store::Store& store, std::unique_ptr<Journal> files);

// A file journal, or a shared journal when `shared` is not null.
std::unique_ptr<Journal> open_journal(fs::path folder, store::Store* shared);

}  // namespace assay::journal
