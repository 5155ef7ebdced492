#include "features/reports/page/report_files.h"

#include <fcntl.h>

#include "base/hash.h"

namespace assay::reports {
namespace {

std::string page_key(const std::string& id) {
  return "reports/" + id + ".html";
}

}  // namespace

// A power cut can leave a file empty.
bool ReportFiles::has(const std::string& key) {
  std::error_code error;
  return store_.fetch_blob(key) && fs::file_size(store_.blob_file(key), error) > 0 && !error;
}

void ReportFiles::put(const std::string& key, std::string_view bytes) {
  store_.put_blob(key, bytes);
  store_.fetch_blob(key);
}

fs::path ReportFiles::whole(const std::string& id, const json::Object& data, bool lasts) {
  const std::string key = page_key(id);
  fs::path path = store_.blob_file(key);
  const fs::path mark = options_.marks / id;
  std::error_code ignored;
  const bool was_here = fs::exists(path, ignored);
  const bool is_whole = has(key) && !is_linked_page_file(read_file(path));
  // A whole file without a mark was exported, or written by an earlier version. It stays whole.
  if (lasts) {
    fs::remove(mark, ignored);
  } else if (!was_here || !is_whole || fs::exists(mark, ignored)) {
    make_private_folder(options_.marks);
    open_file(mark, O_WRONLY | O_CREAT);
    fs::last_write_time(mark, fs::file_time_type::clock::now(), ignored);
  }
  if (!is_whole) put(key, page_file(data, options_.assets));
  if (!lasts) shrink_oldest(id);
  return path;
}

void ReportFiles::remove(const std::string& id) {
  store_.remove_blob(page_key(id));
  std::error_code ignored;
  fs::remove(options_.marks / id, ignored);
}

void ReportFiles::shrink_oldest(const std::string& spared) {
  std::vector<std::pair<fs::file_time_type, fs::path>> others;
  std::error_code ignored;
  for (const fs::directory_entry& mark : fs::directory_iterator(options_.marks, ignored)) {
    if (mark.path().filename() != spared)
      others.emplace_back(mark.last_write_time(ignored), mark.path());
  }
  std::ranges::sort(others, std::greater());
  for (std::size_t at = options_.whole_files - 1; at < others.size(); ++at) {
    // Whoever removes the mark does the work.
    if (fs::remove(others[at].second, ignored)) shrink(others[at].second.filename());
  }
}

void ReportFiles::shrink(const std::string& id) {
  std::optional<json::Object> data = find_(id);
  if (!data) return;
  // Each version of assay has a runtime of its own, so the files of an earlier one keep working.
  const std::string_view script = options_.assets.page_script;
  const std::string style = linked_style(options_.assets);
  const std::string runtime = "runtime_" + sha256(sha256(script) + style).substr(0, 16);
  if (const std::string key = "reports/" + runtime + ".js"; !has(key)) put(key, script);
  if (const std::string key = "reports/" + runtime + ".css"; !has(key)) put(key, style);
  put(page_key(id), linked_page_file(std::move(*data), runtime));
  // The report may have been deleted meanwhile.
  if (!find_(id)) remove(id);
}

}  // namespace assay::reports
