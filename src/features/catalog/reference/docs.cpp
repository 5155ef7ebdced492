#include "features/catalog/reference/docs.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "platform/watched_files/json_cursor.h"

namespace assay::catalog {
namespace {

using watched_files::JsonCursor;

constexpr std::size_t kMaxFiles = 20'000;
constexpr std::size_t kMaxFolderDepth = 32;
constexpr std::uintmax_t kMaxPageBytes = 16 << 20;

// A heading's anchor, as GitHub makes it.
std::string slug_of(std::string_view heading) {
  std::string slug;
  for (const char c : to_lower(heading)) {
    if (c == ' ' || c == '-' || is_word_char(c) || !is_ascii(c)) slug += c == ' ' ? '-' : c;
  }
  return slug;
}

std::string_view heading_of(std::string_view line) {
  const std::size_t marks = line.find_first_not_of('#');
  if (marks == 0 || marks > 6 || line[marks] != ' ') return {};
  return trim(line.substr(marks));
}

// MkDocs keeps some tags, and escapes the rest.
std::string without_markup(std::string_view html) {
  std::string text;
  while (!html.empty()) {
    const bool is_tag = html.size() > 2 && html[0] == '<' && (is_letter(html[1]) || html[1] == '/');
    const std::size_t end = is_tag ? html.substr(0, 500).find('>') : std::string_view::npos;
    text += end == std::string_view::npos ? html.front() : ' ';
    html.remove_prefix(end == std::string_view::npos ? 1 : end + 1);
  }
  for (const auto& [entity, sign] : {std::pair("&lt;", "<"),
                                     {"&gt;", ">"},
                                     {"&quot;", "\""},
                                     {"&#39;", "'"},
                                     {"&#x27;", "'"},
                                     {"&amp;", "&"}})
    text = replace_all(text, entity, sign);
  return std::string(trim(text));
}

void read_index(watched_files::Artifact artifact, std::vector<Section>& sections) {
  const auto read_entry = [&](JsonCursor fields) {
    Section section;
    fields.members([&](std::string_view key, JsonCursor value) {
      if (key == "location" || key == "path") section.location = value.text();
      if (key == "title") section.title = without_markup(value.text());
      if (key == "text" || key == "description") section.text += without_markup(value.text());
      if (key == "keywords") section.text += "Keywords: " + join(value.texts(), ", ") + ". ";
    });
    if (section.location.empty() || section.location.starts_with('#'))
      section.location.insert(0, "index");
    if (!section.title.empty() || !section.text.empty()) sections.push_back(std::move(section));
  };
  JsonCursor::read(artifact, [&](JsonCursor root) {
    if (root.is_array()) return root.items(read_entry);
    root.members([&](std::string_view key, JsonCursor value) {
      if (key == "docs") value.items(read_entry);
    });
  });
  if (sections.empty())
    throw artifact.fault("it is no docs index",
                         "Give a MkDocs search_index.json, or a folder of Markdown.");
}

void add_page(const std::string& page, const watched_files::Artifact& artifact,
              std::vector<Section>& sections) {
  if (!is_utf8(artifact.text)) throw artifact.fault("it is not UTF-8");
  std::ranges::move(split_markdown(page, artifact.text), std::back_inserter(sections));
}

// A link could lead to any file on the machine, so none is followed out of the folder.
void read_folder(watched_files::LoadPass& pass, const fs::path& root,
                 std::vector<Section>& sections) {
  std::size_t files = 0;
  const std::function<void(const fs::path&, std::size_t)> visit = [&](const fs::path& folder,
                                                                      std::size_t depth) {
    for (const fs::path& path : pass.list(folder)) {
      std::error_code ignored;
      const std::string name = path.filename();
      if (name.starts_with('.') || name == "node_modules" ||
          !is_within(fs::canonical(path, ignored), fs::canonical(root, ignored)))
        continue;
      if (fs::is_directory(fs::symlink_status(path, ignored)) && depth < kMaxFolderDepth)
        visit(path, depth + 1);
      if (!fs::is_regular_file(path, ignored) ||
          !is_one_of(to_lower(path.extension().string()), {".md", ".mdx", ".markdown", ".txt"}))
        continue;
      if (++files > kMaxFiles)
        throw watched_files::Artifact{root}.fault(
            fmt::format("it has more than {} pages", kMaxFiles));
      try {
        if (fs::file_size(path, ignored) > kMaxPageBytes)
          throw watched_files::Artifact{path}.fault("it is larger than " +
                                                    readable_size(kMaxPageBytes));
        add_page(path.lexically_relative(root),
                 pass.read(std::array{watched_files::Location(path.string())}), sections);
      } catch (const Error& error) {
        pass.report(error);
      }
    }
  };
  visit(root, 0);
}

}  // namespace

std::vector<Section> split_markdown(const std::string& page, std::string_view text) {
  std::vector<Section> sections = {{page, fs::path(page).stem()}};
  std::map<std::string, int> slugs;
  std::string_view fence;
  const std::vector<std::string> lines = split(text, '\n');
  // Front matter is passed over, apart from its title.
  const auto is_rule = [](const std::string& line) { return trim(line) == "---"; };
  auto start = lines.begin();
  if (!lines.empty() && is_rule(lines.front())) {
    const auto end = std::find_if(start + 1, lines.end(), is_rule);
    for (; end != lines.end() && start <= end; ++start) {
      if (start->starts_with("title:"))
        sections.front().title = trim(std::string_view(*start).substr(6));
    }
  }
  for (std::string_view line : std::span(start, lines.end())) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    const std::string_view mark = trim(line).substr(0, 3);
    if (is_one_of(mark, {"```", "~~~"}) && (fence.empty() || fence == mark))
      fence = fence.empty() ? mark : "";
    const std::string_view heading = fence.empty() ? heading_of(line) : "";
    if (!heading.empty() && sections.size() == 1 && trim(sections.front().text).empty()) {
      sections.front().title = heading;
    } else if (!heading.empty()) {
      const std::string slug = slug_of(heading);
      const int repeats = slugs[slug]++;
      sections.push_back(
          {fmt::format("{}#{}{}", page, slug, repeats == 0 ? "" : fmt::format("-{}", repeats)),
           std::string(heading)});
    }
    sections.back().text.append(line) += '\n';
  }
  for (Section& section : sections) section.text = trim(section.text);
  return sections;
}

Docs Docs::read(watched_files::LoadPass& pass, const watched_files::Location& location) {
  Docs docs;
  if (!location.url() && location.is_folder()) {
    read_folder(pass, location.path(), docs.sections);
  } else {
    const watched_files::Location file =
        location.is_folder() ? location.child("search/search_index.json") : location;
    watched_files::Artifact artifact = pass.read({&file, 1});
    const std::string name = fs::path(artifact.origin).filename();
    if (to_lower(name).find(".json") == std::string::npos) {
      add_page(name, artifact, docs.sections);
    } else {
      read_index(std::move(artifact), docs.sections);
    }
  }
  enum Field : std::uint8_t { kTitle, kText, kPage };
  search::IndexBuilder builder({{3, 0.5F}, {1}, {0.7F, 0.3F}});
  for (const Section& section : docs.sections) {
    builder.add(kTitle, section.title);
    builder.add(kText, section.text);
    builder.add(kPage, section.page().substr(0, section.page().rfind('.')));
    builder.end_document();
  }
  docs.index = std::move(builder).finish();
  return docs;
}

}  // namespace assay::catalog
