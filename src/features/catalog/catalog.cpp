#include "features/catalog/catalog.h"

#include <future>
#include "base/text.h"

namespace assay::catalog {
namespace {

constexpr std::size_t kMaxCycles = 20;
// Generated SQL can be megabytes of one pattern.
constexpr std::size_t kIndexedSqlBytes = 32 << 10;

std::string key_of(const sql::TableName& table) {
  return to_lower(table.database) + '\0' + to_lower(table.table);
}

// The strings and comments of SQL, which hold the values and the words that its names lack.
void for_each_remark(std::string_view sql, const std::function<void(std::string_view)>& visit) {
  while (!sql.empty()) {
    const std::string_view end = consume(sql, "{{")   ? "}}"
                                 : consume(sql, "'")  ? "'"
                                 : consume(sql, "--") ? "\n"
                                 : consume(sql, "/*") ? "*/"
                                                      : "";
    const std::string_view inside =
        end.empty() ? std::string_view(sql.begin(), std::find_if(sql.begin() + 1, sql.end(),
                                                                 [](char c) {
                                                                   return c == '{' || c == '\'' ||
                                                                          c == '-' || c == '/';
                                                                 }))
                    : sql.substr(0, sql.find(end));
    if (!end.empty() && end != "}}") visit(inside);
    sql.remove_prefix(inside.size());
    consume(sql, end);
  }
}

}  // namespace

Catalog::Catalog(std::vector<Entry> entries) : entries_(std::move(entries)) {
  relate_entries();
  name_entries();
  find_cycles();
  // Half the work of a load is here, and its two parts share nothing.
  std::future<void> columns = std::async(std::launch::async, &Catalog::index_columns, this);
  index_entries();
  columns.get();
}

void Catalog::relate_entries() {
  search::TextMap<std::uint32_t> folders;
  for (Entry& entry : entries_) {
    std::ranges::sort(entry.parents);
    entry.parents.erase(std::ranges::unique(entry.parents).begin(), entry.parents.end());
    for (const std::uint32_t parent : entry.parents) {
      entries_.at(parent).children.push_back(position_of(entry));
      relations_.edges.emplace_back(parent, position_of(entry));
    }
    std::vector<std::string> subject = entry.folders;
    std::erase_if(subject,
                  [](const std::string& folder) { return !layer_named(folder).name.empty(); });
    const std::uint32_t folder =
        folders.try_emplace(join(subject, "/"), folders.size()).first->second;
    relations_.folders.push_back(folder);
    relations_.folder_sizes.resize(folders.size());
    ++relations_.folder_sizes[folder];
  }
}

// The first to claim a name keeps it. A metric may share a table's.
void Catalog::name_entries() {
  for (Entry& entry : entries_) {
    if (!entry.table.table.empty()) by_table_.try_emplace(key_of(entry.table), position_of(entry));
    const auto is_rival = [&](std::uint32_t other) {
      return entries_[other].name == entry.name && entry.has_rows();
    };
    if (std::ranges::any_of(by_name_[to_lower(entry.name)], is_rival)) entry.name = entry.id;
    by_name_[to_lower(entry.name)].push_back(position_of(entry));
  }
  for (const Entry& entry : entries_) {
    std::vector<std::string> others = entry.other_names;
    others.insert(others.end(), {entry.id, entry.table.table, entry.table.text()});
    for (const std::string& other : others) {
      if (other.empty()) continue;
      std::vector<std::uint32_t>& holders = by_name_[to_lower(other)];
      if (holders.empty() || holders.back() != position_of(entry))
        holders.push_back(position_of(entry));
    }
  }
}

std::vector<const Entry*> Catalog::named(std::string_view name) const {
  const auto found = by_name_.find(to_lower(name));
  if (found == by_name_.end()) return {};
  std::vector<const Entry*> holders;
  for (const std::uint32_t position : found->second) {
    const Entry& entry = entries_[position];
    if (entry.name == name && entry.has_rows()) return {&entry};
    if (!contains(holders, &entry)) holders.push_back(&entry);
  }
  if (std::ranges::any_of(holders, &Entry::has_rows))
    std::erase_if(holders, [](const Entry* entry) { return !entry->has_rows(); });
  if (!holders.empty() && equals_ignoring_case(holders.front()->name, name)) holders.resize(1);
  return holders;
}

const Entry* Catalog::built_as(const sql::TableName& table) const {
  const auto found = by_table_.find(key_of(table));
  return found == by_table_.end() ? nullptr : &entries_[found->second];
}

// Depth first, with a stack of its own, since a chain of models may be of any length.
void Catalog::find_cycles() {
  enum class Mark : std::uint8_t { kNew, kOnPath, kDone };
  std::vector<Mark> marks(entries_.size());
  std::vector<std::size_t> tried(entries_.size());
  std::vector<std::uint32_t> path;
  for (std::uint32_t root = 0; root < entries_.size(); ++root) {
    if (marks[root] == Mark::kNew) path.push_back(root);
    while (!path.empty()) {
      const std::uint32_t at = path.back();
      marks[at] = Mark::kOnPath;
      if (tried[at] == entries_[at].children.size()) {
        marks[at] = Mark::kDone;
        path.pop_back();
        continue;
      }
      const std::uint32_t child = entries_[at].children[tried[at]++];
      if (marks[child] == Mark::kNew) path.push_back(child);
      if (marks[child] == Mark::kOnPath && cycles_.size() < kMaxCycles)
        cycles_.emplace_back(std::ranges::find(path, child), path.end());
    }
  }
}

std::string Catalog::describe_cycle(std::span<const std::uint32_t> cycle) const {
  std::string path;
  for (const std::uint32_t position : cycle) path += at(position).name + " -> ";
  return "The lineage has a cycle: " + abbreviate(path + at(cycle.front()).name, 500) +
         ". dbt cannot build it.";
}

void Catalog::index_entries() {
  enum Field : std::uint8_t {
    kName,
    kDescription,
    kSynonyms,
    kPlace,
    kColumnNames,
    kColumnText,
    kRemarks
  };
  search::IndexBuilder builder({{3, 0.5F},
                                {0.8F, 0.5F},
                                {2.5F, 0.3F},
                                {0.5F, 0.3F},
                                {0.7F, 0.8F},
                                {0.3F, 0.8F},
                                {0.08F, 0.6F}});
  for (const Entry& entry : entries_) {
    builder.add(kName, entry.kind == Entry::Kind::kTable ? entry.table.table : entry.name);
    builder.add(kDescription, entry.description);
    builder.add(kSynonyms, entry.label);
    builder.add(kSynonyms, entry.synonyms);
    for (const std::string& folder : entry.folders) builder.add(kPlace, folder);
    for (const std::string& tag : entry.tags) builder.add(kPlace, tag);
    for (const Column& column : entry.columns) {
      builder.add(kColumnNames, column.name);
      builder.add(kColumnNames, column.synonyms);
    }
    for (const Column& column : entry.columns) builder.add(kColumnText, column.description);
    for_each_remark(std::string_view(entry.sql).substr(0, kIndexedSqlBytes),
                    [&](std::string_view remark) { builder.add(kRemarks, remark); });
    builder.end_document();
  }
  index_ = std::move(builder).finish();
}

void Catalog::index_columns() {
  enum Field : std::uint8_t { kName, kDescription };
  search::IndexBuilder builder({{3, 0.5F}, {1, 0.5F}});
  first_columns_.push_back(0);
  for (const Entry& entry : entries_) {
    thesaurus_.learn_from(entry.description);
    for (const Column& column : entry.columns) {
      builder.add(kName, column.name);
      builder.add(kName, column.synonyms);
      builder.add(kDescription, column.description);
      builder.end_document();
      thesaurus_.learn_from(column.description);
    }
    first_columns_.push_back(first_columns_.back() + entry.columns.size());
  }
  column_index_ = std::move(builder).finish();
}

}  // namespace assay::catalog
