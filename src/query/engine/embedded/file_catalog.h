#pragma once

#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "base/work_folder.h"
#include "base/worker_pool.h"
#include "query/engine/embedded/launch.h"
#include "query/engine/embedded/table_file.h"
#include "query/files/listing.h"

namespace assay::engine::embedded {

// The user's files as they are now. Thread-safe.
class FileCatalog {
 public:
  FileCatalog(std::vector<fs::path> roots, std::vector<fs::path> hidden, fs::path scratch,
              std::function<void()> refresh_scratch, WorkFolder& folder, const Launch& launch = {})
      : roots_(std::move(roots)),
        hidden_(std::move(hidden)),
        scratch_(std::move(scratch)),
        refresh_scratch_(std::move(refresh_scratch)),
        folder_(folder),
        cache_(launch.cache_folder, static_cast<std::uint64_t>(launch.cache_bytes)) {}
  ~FileCatalog() { closing_.request_stop(); }

  // Returns one and the same listing for as long as no file comes or goes.
  std::shared_ptr<const files::Listing> listing();

  // Reads the file if it is new or has changed. When `context` gives up first, the reading goes
  // on, so that a file that outlasts one query's time limit is ready for a later one.
  std::shared_ptr<const TableFile> load(const files::DataFile& source, const CallContext& context);
  // What load() would give, if that needs no reading.
  std::shared_ptr<const TableFile> loaded(const files::DataFile& source);
  // Starts what load() would do, and does not wait.
  void prefetch(const files::DataFile& source) { start_loading(source); }
  // Whether a copy is kept, so that load() converts at most what has changed.
  bool is_kept(const files::DataFile& source) const { return files::is_kept(source, cache_); }

 private:
  struct Loading {
    std::shared_ptr<const files::DataFile> source;
    std::shared_future<std::shared_ptr<const TableFile>> result;
    std::shared_ptr<files::ConversionProgress> progress;

    bool is_done(std::chrono::milliseconds patience = {}) const;
    // Null unless it is done, and its files have not changed since.
    std::shared_ptr<const TableFile> current_result() const;
  };

  Loading start_loading(const files::DataFile& source);

  std::vector<fs::path> roots_;
  std::vector<fs::path> hidden_;
  fs::path scratch_;
  std::function<void()> refresh_scratch_;
  WorkFolder& folder_;
  files::CopyCache cache_;

  std::mutex mutex_;
  std::shared_ptr<const files::Listing> listing_;
  std::map<std::pair<fs::path, sql::TableName>, Loading> loadings_;
  std::stop_source closing_;
  WorkerPool loaders_{8};
};

}  // namespace assay::engine::embedded
