#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/checksum.h"
#include "base/file.h"
#include "query/files/conversion/column_buffer.h"

namespace assay::files {

// Where a page is in a file.
struct PagePlace {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t values = 0;

  static auto saved_members(auto& self) { return std::tie(self.offset, self.size, self.values); }
};

// Writes blocks of rows as a Parquet file, holding one row group in memory. A block is a page for
// each leaf of its schema, and can be copied to another file without decoding it.
class ParquetWriter {
 public:
  explicit ParquetWriter(const fs::path& path);

  // Returns the block's number, from 0.
  std::size_t add(const std::shared_ptr<const Schema>& schema, std::uint64_t rows,
                  std::span<const Page> pages);
  // Writes out the blocks that it holds.
  void flush();
  // Of a block that has been written out.
  std::vector<PagePlace> take_places(std::size_t block) { return std::move(places_.at(block)); }
  std::size_t blocks() const { return places_.size(); }

  // Makes it a Parquet file, if every block had `schema`. Returns the file's checksum.
  std::string finish(const Schema& schema);

 private:
  struct RowGroup {
    std::uint64_t rows = 0;
    std::vector<PagePlace> columns;  // Each as if it were one page.
  };

  void write(std::string_view bytes);

  Descriptor file_;
  Checksum checksum_;
  std::uint64_t size_ = 0;
  std::vector<std::vector<PagePlace>> places_;
  std::vector<RowGroup> groups_;

  // The row group in memory.
  std::shared_ptr<const Schema> schema_;
  std::vector<Page> columns_;
  std::size_t first_block_ = 0;
  std::uint64_t rows_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace assay::files
