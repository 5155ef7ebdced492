#include "features/semantic/layer/docs_index.h"

#include "base/text.h"
#include "platform/watched_files/json_cursor.h"

namespace assay::semantic {
namespace {

using watched_files::JsonCursor;

std::string key_of(std::string_view type, std::string_view name) {
  return std::string(type) + "/" + std::string(type == "overview" ? "" : name);
}

// The index may lead only to pages below it.
bool is_page_below(const std::string& path) {
  const auto is_plain = [](char c) { return is_word_char(c) || c == '/' || c == '.' || c == '-'; };
  return path.ends_with(".html") && !path.starts_with('/') &&
         path.find("..") == std::string::npos && std::ranges::all_of(path, is_plain);
}

}  // namespace

DocsIndex::DocsIndex(watched_files::LoadPass& pass,
                     const std::vector<watched_files::Location>& choices) {
  std::optional<watched_files::Artifact> index = pass.find(choices);
  if (!index) return;
  place_ = choices.front();
  const auto add = [&](JsonCursor item) {
    Page page;
    std::string type;
    item.members([&](std::string_view key, JsonCursor value) {
      if (key == "type") type = value.text();
      if (key == "title") page.title = value.text();
      if (key == "path") page.path = value.text();
      if (key == "keywords") page.keywords = value.texts();
    });
    pages_[key_of(type, page.title)] = page;
  };
  JsonCursor::read(*index, [&](JsonCursor root) { root.items(add); });
}

json::Value DocsIndex::page(std::string_view type, std::string_view name,
                            const CallContext& context) const {
  const auto found = pages_.find(key_of(type, name));
  if (found == pages_.end()) return nullptr;
  const Page& page = found->second;
  json::Object entry = {{"title", page.title},
                        {"keywords", json::strings(page.keywords)},
                        {"path", page.path},
                        {"html", nullptr}};
  if (!is_page_below(page.path)) return entry;
  const watched_files::Location file = place_->sibling(page.path);
  if (const auto html = watched_files::LoadPass(context).find({&file, 1}))
    entry["html"] = html->text;
  return entry;
}

}  // namespace assay::semantic
