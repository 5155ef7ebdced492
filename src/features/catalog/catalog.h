#pragma once

#include <span>
#include <string>
#include <vector>

#include "features/catalog/entry.h"
#include "platform/search/vectors/embeddings.h"

namespace assay::catalog {

// Entries with their lineage and their index. A Catalog never changes, so it is thread-safe.
class Catalog {
 public:
  // Fills in the entries' children, and tells apart entries that share a name.
  explicit Catalog(std::vector<Entry> entries);

  std::span<const Entry> entries() const { return entries_; }
  const Entry& at(std::size_t position) const { return entries_.at(position); }
  std::uint32_t position_of(const Entry& entry) const {
    return static_cast<std::uint32_t>(&entry - entries_.data());
  }

  // The entries that go by `name`, in any letter case. Several mean that the name is ambiguous.
  std::vector<const Entry*> named(std::string_view name) const;
  // The entry that is built as `table`, or null.
  const Entry* built_as(const sql::TableName& table) const;

  // How the entries are related, packed for a pass over them all.
  struct Relations {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;  // From a parent to its child.
    std::vector<std::uint32_t> folders;  // Each entry's folder. A subject's layers count as one.
    std::vector<float> folder_sizes;
  };
  const Relations& relations() const { return relations_; }

  // The cycles of the lineage. Each is a path whose last entry reads its first.
  const std::vector<std::vector<std::uint32_t>>& cycles() const { return cycles_; }
  std::string describe_cycle(std::span<const std::uint32_t> cycle) const;

  // The search index whose documents are the entries.
  const search::Index& index() const { return index_; }
  // The search index whose documents are the entries' columns, one entry's after another's.
  const search::Index& column_index() const { return column_index_; }
  std::size_t first_column(std::size_t position) const { return first_columns_.at(position); }
  const search::Thesaurus& thesaurus() const { return thesaurus_; }
  search::DocumentVectors& vectors() const { return vectors_; }

 private:
  void relate_entries();
  void name_entries();
  void find_cycles();
  void index_entries();
  void index_columns();

  std::vector<Entry> entries_;
  search::TextMap<std::vector<std::uint32_t>> by_name_;
  search::TextMap<std::uint32_t> by_table_;
  std::vector<std::vector<std::uint32_t>> cycles_;
  Relations relations_;
  search::Index index_;
  search::Index column_index_;
  std::vector<std::size_t> first_columns_;
  search::Thesaurus thesaurus_;
  mutable search::DocumentVectors vectors_;
};

}  // namespace assay::catalog
