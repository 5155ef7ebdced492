#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "query/files/conversion/column_buffer.h"
#include "query/files/conversion/field_profile.h"
#include "query/files/text/file_text.h"

namespace assay::files {

// The rows of one chunk, under one schema.
struct Block {
  std::uint64_t rows = 0;
  bool fits = true;  // Whether the schema holds every value. If not, there are no pages.
  std::vector<Page> pages;
  // For each column, 'y' if the chunk has a value for it. Any plan makes NULLs of the others.
  std::string given;

  // For delimited text whose layout is from a sample: see TableLayout::is_plain().
  bool is_plain = true;
  bool is_plain_after_gap = true;
  bool ends_with_gap = false;
};

// Gathers the columns of a block.
class BlockBuilder {
 public:
  // `schema` must outlive the builder.
  explicit BlockBuilder(const Schema& schema);

  // The file's column with this key, if the schema has it.
  ColumnBuffer* find(const std::string& key);
  // Says that the chunk has a value for `column`, which must then get one for each row.
  void mark_given(const ColumnBuffer& column);
  // Adds the pages to `block`, which has its rows. `file` gives the constants.
  void finish(Block& block, const DataFile& file) &&;

 private:
  std::vector<ColumnBuffer> columns_;
  std::unordered_map<std::string_view, ColumnBuffer*> by_key_;
  std::string given_;
};

// Appends the pages of a column that `rows` of `file` have no value for: a constant, or NULLs.
void add_blank_pages(const Field& column, const DataFile& file, std::uint64_t rows,
                     std::vector<Page>& pages);

// Each converts a chunk, and shows its values to `profile` if there is one. The places of JSON
// count from the chunk's first record. They throw unreadable().
Block convert_delimited(const FileText& text, const TextChunk& chunk, const Schema& schema,
                        FieldProfile* profile);
Block convert_json(const FileText& text, TextChunk& chunk, ArrayEdges edges, const Schema& schema,
                   FieldProfile* profile);

}  // namespace assay::files
