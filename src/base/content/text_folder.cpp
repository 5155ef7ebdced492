#include "base/content/text_folder.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace assay {
namespace {

struct BuiltInFile {
  std::string_view path;
  std::string_view text;
};

constexpr auto kBuiltIn = std::to_array<BuiltInFile>({
#include "content.inc"
});

}  // namespace

std::string_view content(std::string_view path) {
  const auto* found =
      std::ranges::find(kBuiltIn, "content/" + std::string(path), &BuiltInFile::path);
  if (found == kBuiltIn.end())
    throw Error(ErrorCode::kInternal, fmt::format("content/{} was not built in.", path));
  return trim(found->text);
}

TextFolder TextFolder::built_in(const std::string& folder) {
  TextFolder texts;
  texts.origin_ = folder;
  const std::string prefix = folder + "/";
  for (auto [path, text] : kBuiltIn) {
    if (consume(path, prefix)) texts.files_.emplace(path, text);
  }
  return texts;
}

TextFolder TextFolder::read(const fs::path& folder, const std::string& prefix) {
  TextFolder texts;
  texts.origin_ = folder.string();
  if (!fs::is_directory(folder))
    throw Error(ErrorCode::kInvalidArgument, folder.string() + " is no folder.");
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const std::string path = to_lower(entry.path().lexically_relative(folder).string());
    if (!entry.is_regular_file() || path.starts_with('.') ||
        !is_one_of(fs::path(path).extension().string(), {".md", ".yaml"}))
      continue;
    if (entry.file_size() > kMaxFileBytes || texts.files_.size() == kMaxFiles)
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("{} may hold {} files of {} each.", folder.string(), kMaxFiles,
                              readable_size(kMaxFileBytes)));
    std::string text = replace_all(read_file(entry.path()), "\r\n", "\n");
    if (!is_utf8(text))
      throw Error(ErrorCode::kInvalidArgument, entry.path().string() + " is not UTF-8.",
                  "Save it as that.");
    std::string_view kept =
        *texts.read_.emplace_back(std::make_shared<std::string>(std::move(text)));
    consume(kept, "\xEF\xBB\xBF");
    texts.files_.emplace(prefix + path, kept);
  }
  return texts;
}

std::optional<std::string_view> TextFolder::find(const std::string& path) const {
  const auto found = files_.find(path);
  return found == files_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> TextFolder::names(std::string_view prefix, std::string_view suffix) const {
  std::vector<std::string> found;
  for (const auto& [path, text] : files_) {
    if (std::string_view name = path; consume(name, prefix) && name.ends_with(suffix))
      found.emplace_back(name.substr(0, name.size() - suffix.size()));
  }
  return found;
}

std::vector<std::string> built_in_packs() {
  return TextFolder::built_in("packs").names("", "/pack.yaml");
}

}  // namespace assay
