#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/call_context.h"
#include "base/error.h"
#include "platform/store/store.h"

namespace assay::store {

// Tells this process's sources from those of other set-ups that share the store.
//
// A source is its name and its location. The store numbers the locations that it has seen under
// each name, which gives ids such as "default:2". A record keeps the ids of the sources that it was
// made from, as one text with spaces between them. It belongs to the processes that have all of
// those sources; with no id, it belongs to all. Thread-safe.
class SourceIds {
 public:
  struct Source {
    // Its id and its locations, for an admin.
    std::string describe() const;

    std::string name;
    // A server's address with its account, or data files and folders. It holds no secret.
    std::vector<std::string> locations;
    std::string id;  // Empty for a source that is not from the store.
  };

  // The first of `own` is the default source. Nothing is opened until first use.
  SourceIds(Store& store, std::vector<Source> own) : store_(store), own_(std::move(own)) {}

  const std::string& default_name() const { return own_.front().name; }

  // A source's id, for a new record. An empty name is the default source's. Empty for one that is
  // not configured.
  std::string id_of(std::string_view name);
  // The id of the first source of that name. A record of format 6 or earlier has only the name.
  static std::string first_id(std::string_view name);
  // `ids`, followed by those of `more` that it lacks.
  static std::string joined(std::string ids, std::string_view more);
  // The name of the first of `ids`.
  static std::string name_in(std::string_view ids);

  bool are_own(std::string_view ids);
  // Throws NOT_ALLOWED unless all of `ids` are this process's. `what` starts a sentence, as "The
  // sandbox s" does.
  void check(std::string_view ids, std::string_view what);
  static Error foreign(std::string_view what);
  // An SQL condition that holds where the column source_ids has only this process's ids.
  std::string own_rows();

  // The lowest id that is this process's under that name. It stays when a data folder is added.
  std::string lasting_id(std::string_view name);
  // Whether there is no source at all, so that only stored work can be read.
  bool is_bare() const { return own_.size() == 1 && own_.front().locations.empty(); }

  // The store's sources that are not this process's: one for each location.
  std::vector<Source> others();
  // Whether this process has a source of its name.
  bool can_adopt(const Source& other) const;
  // Says that one of others() is now where this process's source of its name is, and returns that.
  // Throws INVALID_ARGUMENT when there is no such source.
  Source adopt(const Source& moved);

 private:
  const Source* own_named(std::string_view name) const;
  bool is_own(const Source& known) const;
  bool is_own(std::string_view id) const;
  void load();
  void load_if_old();
  void add(const Source& source);

  Store& store_;
  const std::vector<Source> own_;
  std::mutex mutex_;
  std::vector<Source> known_;
  std::optional<Stopwatch> since_loading_;
};

}  // namespace assay::store
