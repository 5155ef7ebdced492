#include "query/engine/embedded/file_catalog.h"

#include <set>

namespace assay::engine::embedded {
namespace {

using Loading = std::shared_future<std::shared_ptr<const TableFile>>;

bool is_done(const Loading& loading, std::chrono::milliseconds patience = {}) {
  return loading.wait_for(patience) == std::future_status::ready;
}

std::shared_ptr<const TableFile> current_result(const Loading& loading) {
  try {
    return is_done(loading) && loading.get()->is_current() ? loading.get() : nullptr;
  } catch (const std::exception&) {
    return nullptr;  // Worth another try.
  }
}

}  // namespace

std::shared_ptr<const files::Listing> FileCatalog::listing() {
  refresh_scratch_();

  const std::scoped_lock lock(mutex_);
  if (!listing_ || !listing_->is_current()) {
    listing_ = std::make_shared<files::Listing>(files::list_files(roots_, hidden_, scratch_));
    std::set<fs::path> listed;
    for (const auto& [name, source] : listing_->tables) listed.insert(source.path);
    std::erase_if(loadings_, [&](const auto& entry) { return !listed.contains(entry.first); });
  }
  return listing_;
}

std::shared_ptr<const TableFile> FileCatalog::loaded(const files::DataFile& source) {
  const std::scoped_lock lock(mutex_);
  const auto found = loadings_.find(source.path);
  return found == loadings_.end() ? nullptr : current_result(found->second);
}

Loading FileCatalog::start_loading(const files::DataFile& source) {
  const fs::path folder = folder_.subfolder("tables");
  const std::scoped_lock lock(mutex_);
  Loading& loading = loadings_[source.path];
  if (loading.valid() && (!is_done(loading) || current_result(loading))) return loading;
  const auto task = std::make_shared<std::packaged_task<std::shared_ptr<const TableFile>()>>(
      [source, folder, context = CallContext(closing_.get_token())] {
        return prepare_table_file(source, folder, context);
      });
  loading = task->get_future();
  loaders_.submit([task] { (*task)(); });
  return loading;
}

std::shared_ptr<const TableFile> FileCatalog::load(const files::DataFile& source,
                                                   const CallContext& context) {
  // A loading that has not ended yet checks the file's stamp when it does, which is after now.
  const Loading loading = start_loading(source);
  try {
    while (!is_done(loading, CallContext::kPollInterval)) context.check();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kTimeout) throw;
    throw Error(ErrorCode::kTimeout, source.label + " is still being read.",
                "The reading goes on, and is done only once. Try again shortly.");
  }
  return loading.get();
}

}  // namespace assay::engine::embedded
