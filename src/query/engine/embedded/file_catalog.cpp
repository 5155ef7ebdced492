#include "query/engine/embedded/file_catalog.h"

#include <fmt/core.h>

#include <set>

#include "base/text.h"
#include "base/wait_status.h"

namespace assay::engine::embedded {

bool FileCatalog::Loading::is_done(std::chrono::milliseconds patience) const {
  return result.wait_for(patience) == std::future_status::ready;
}

std::shared_ptr<const TableFile> FileCatalog::Loading::current_result() const {
  try {
    return is_done() && result.get()->is_current() ? result.get() : nullptr;
  } catch (const std::exception&) {
    return nullptr;  // Worth another try.
  }
}

std::shared_ptr<const files::Listing> FileCatalog::listing() {
  refresh_scratch_();

  const std::scoped_lock lock(mutex_);
  if (!listing_ || !listing_->is_current()) {
    listing_ = std::make_shared<files::Listing>(files::list_files(roots_, hidden_, scratch_));
    std::set<fs::path> listed;
    for (const auto& [name, source] : listing_->tables) listed.insert(source.path);
    std::erase_if(loadings_,
                  [&](const auto& entry) { return !listed.contains(entry.first.first); });
  }
  return listing_;
}

std::shared_ptr<const TableFile> FileCatalog::loaded(const files::DataFile& source) {
  const std::scoped_lock lock(mutex_);
  const auto found = loadings_.find({source.path, source.name});
  if (found == loadings_.end() || *found->second.source != source) return nullptr;
  return found->second.current_result();
}

FileCatalog::Loading FileCatalog::start_loading(const files::DataFile& source) {
  const fs::path folder = folder_.subfolder("tables");
  const std::scoped_lock lock(mutex_);
  Loading& loading = loadings_[{source.path, source.name}];
  if (loading.source && *loading.source == source &&
      (!loading.is_done() || loading.current_result()))
    return loading;
  loading.source = std::make_shared<const files::DataFile>(source);
  loading.progress = std::make_shared<files::ConversionProgress>();
  const auto task = std::make_shared<std::packaged_task<std::shared_ptr<const TableFile>()>>(
      [this, folder, source = loading.source, progress = loading.progress] {
        return prepare_table_file(*source, folder, {.cache = &cache_, .progress = progress.get()},
                                  CallContext(closing_.get_token()));
      });
  loading.result = task->get_future();
  loaders_.submit([task] { (*task)(); });
  return loading;
}

std::shared_ptr<const TableFile> FileCatalog::load(const files::DataFile& source,
                                                   const CallContext& context) {
  // A loading that has not ended yet checks the file's stamp when it does, which is after now.
  const Loading loading = start_loading(source);
  const WaitStatus converting([&] {
    const std::uint64_t again = loading.progress->reconverted_bytes;
    return fmt::format("Converting {}: {} read{}", source.label,
                       readable_size(loading.progress->read_bytes),
                       again == 0 ? "" : fmt::format(", {} converted again", readable_size(again)));
  });
  try {
    while (!loading.is_done(CallContext::kPollInterval)) context.check();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kTimeout) throw;
    throw Error(
        ErrorCode::kTimeout, source.label + " is still being read.",
        fmt::format("The reading is at {}, goes on, and is done only once. Try again shortly.",
                    readable_size(loading.progress->read_bytes)));
  }
  return loading.result.get();
}

}  // namespace assay::engine::embedded
