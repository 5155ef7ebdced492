#include "query/files/conversion/block.h"

namespace assay::files {

BlockBuilder::BlockBuilder(const Schema& schema) : given_(schema.size(), 'n') {
  columns_.reserve(schema.size());
  for (const Field& field : schema) {
    ColumnBuffer& column = columns_.emplace_back(field);
    if (field.shape != Field::Shape::kConstant) by_key_.emplace(field.key, &column);
  }
}

ColumnBuffer* BlockBuilder::find(const std::string& key) {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

void BlockBuilder::mark_given(const ColumnBuffer& column) {
  given_[static_cast<std::size_t>(&column - columns_.data())] = 'y';
}

void BlockBuilder::finish(Block& block, const DataFile& file) && {
  block.fits = block.fits && !columns_.empty();
  if (!block.fits || block.rows == 0) return;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (given_[i] == 'y') {
      std::move(columns_[i]).write_pages(block.pages);
    } else {
      add_blank_pages(columns_[i].field(), file, block.rows, block.pages);
    }
  }
  block.given = std::move(given_);
}

void add_blank_pages(const Field& column, const DataFile& file, std::uint64_t rows,
                     std::vector<Page>& pages) {
  std::optional<std::string> value;
  if (column.shape == Field::Shape::kConstant)
    value =
        column.key.empty() ? file.member_name : file.partition_values.at(std::stoul(column.key));
  ColumnBuffer buffer(column);
  value ? buffer.add_exactly(*value, 0, rows) : buffer.add_null(0, rows);
  std::move(buffer).write_pages(pages);
}

}  // namespace assay::files
