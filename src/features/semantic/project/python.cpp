#include "features/semantic/project/python.h"

#include "base/text.h"
#include "features/semantic/project/files.h"

namespace assay::semantic::project {
namespace {

// With `joins`, a dotted name is one word.
std::vector<std::string> words_in(std::string_view line, bool joins = false) {
  const auto is_part = [&](char c) { return is_word_char(c) || (joins && c == '.'); };
  std::vector<std::string> words;
  // A # after a quote may be in a string.
  if (line.find('#') < line.find_first_of("'\"")) line = line.substr(0, line.find('#'));
  while (!line.empty()) {
    const std::string_view word(line.begin(), std::ranges::find_if_not(line, is_part));
    line.remove_prefix(std::max<std::size_t>(word.size(), 1));
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

// The files that a line may import, from the project's folder.
std::vector<std::string> imported_by(std::string_view line) {
  const std::vector<std::string> words = words_in(line, /*joins=*/true);
  if (words.size() < 2 || !is_one_of(words[0], {"import", "from"})) return {};
  std::vector<std::string> files;
  for (const std::string& word : std::span(words).subspan(1)) {
    for (const std::string& name : {word, words[1] + "." + word}) {
      std::vector<std::string> parts = split(name, '.');
      std::erase(parts, "");
      if (!parts.empty())
        files.insert(files.end(), {join(parts, "/") + ".py", join(parts, "/") + "/__init__.py"});
    }
  }
  return files;
}

}  // namespace

std::set<std::string> python_words(watched_files::LoadPass& pass, const fs::path& file,
                                   std::string_view text) {
  std::set<std::string> words;
  std::set<fs::path> seen = {file};
  for (std::vector<std::string> texts = {std::string(text)}; !texts.empty();) {
    const std::vector<std::string> lines = split(texts.back(), '\n');
    texts.pop_back();
    for (const std::string& line : lines) {
      std::ranges::move(words_in(line), std::inserter(words, words.end()));
      for (const std::string& name : imported_by(line)) {
        const fs::path other = file.parent_path() / name;
        std::error_code ignored;
        if (fs::is_regular_file(other, ignored) && seen.insert(other).second)
          texts.push_back(text_at(pass, other).value_or(""));
      }
    }
  }
  return words;
}

std::vector<std::string> template_names(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string& line : split(text, '\n'))
    std::ranges::move(words_in(line), std::back_inserter(words));
  std::vector<std::string> names;
  for (std::size_t at = 0; at + 1 < words.size(); ++at) {
    if (!is_one_of(words[at], {"add_function", "add_filter", "add_variable", "function", "filter"}))
      continue;
    // A decorator without a name takes that of its function.
    std::size_t next = at + 1;
    while (next + 1 < words.size() && is_one_of(words[next], {"async", "def", "name"})) ++next;
    if (words[at].starts_with("add_") || (at > 0 && words[at - 1].starts_with("template")))
      names.push_back(words[next]);
  }
  return names;
}

}  // namespace assay::semantic::project
