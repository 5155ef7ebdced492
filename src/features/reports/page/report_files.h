#pragma once

#include <functional>

#include "features/reports/page/page.h"

namespace assay::reports {

// The reports' HTML files. The browser code is most of a whole file, so only the files that were
// last asked for hold it. The others link to one copy of it beside them. Thread-safe.
class ReportFiles {
 public:
  struct Options {
    Assets assets;
    fs::path marks;  // A folder with an empty file for each whole file that is to be shrunk later.
    std::size_t whole_files = 0;  // How many stay whole.
  };
  // Gives a report's page data, or nothing once the report has been deleted.
  using Finder = std::function<std::optional<json::Object>(const std::string& id)>;

  ReportFiles(store::Store& store, Options options, Finder find)
      : store_(store), options_(std::move(options)), find_(std::move(find)) {}

  const Assets& assets() const { return options_.assets; }

  // The report's file, which works wherever it is copied to. With `lasts`, it is never shrunk.
  fs::path whole(const std::string& id, const json::Object& data, bool lasts);
  void remove(const std::string& id);

 private:
  void shrink_oldest(const std::string& spared);
  void shrink(const std::string& id);
  bool has(const std::string& key);
  void put(const std::string& key, std::string_view bytes);

  store::Store& store_;
  Options options_;
  Finder find_;
};

}  // namespace assay::reports
