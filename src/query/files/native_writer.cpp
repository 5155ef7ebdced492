#include "query/files/native_writer.h"

#include <fcntl.h>

#include "base/binary.h"
#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::files {

ColumnBuffer ColumnBuffer::scalar(std::string name, ColumnPlan plan) {
  ColumnBuffer column(std::move(name), Shape::kScalar);
  column.plan_ = plan;
  return column;
}

ColumnBuffer ColumnBuffer::array(std::string name, ColumnBuffer element) {
  ColumnBuffer column(std::move(name), Shape::kArray);
  column.children_.push_back(std::move(element));
  return column;
}

ColumnBuffer ColumnBuffer::tuple(std::string name, std::vector<ColumnBuffer> fields) {
  ColumnBuffer column(std::move(name), Shape::kTuple);
  column.children_ = std::move(fields);
  return column;
}

std::string ColumnBuffer::type() const {
  // Always nullable, so that min() of no rows is NULL and not 0.
  if (shape_ == Shape::kScalar) return "Nullable(" + plan_.clickhouse_type() + ")";
  if (shape_ == Shape::kArray) return "Array(" + children_.front().type() + ")";
  std::vector<std::string> fields;
  fields.reserve(children_.size());
  for (const ColumnBuffer& field : children_) {
    fields.push_back(sql::clickhouse::quote_name(field.name_) + " " + field.type());
  }
  return "Tuple(" + join(fields, ", ") + ")";
}

void ColumnBuffer::add_text(std::string_view text) {
  if (plan_.encode(text, data_)) {
    nulls_ += '\0';
  } else {
    add_null();
  }
}

void ColumnBuffer::add_null() {
  if (shape_ == Shape::kScalar) {
    nulls_ += '\1';
    data_.append(std::max<std::size_t>(plan_.width, 1), '\0');
  } else if (shape_ == Shape::kArray) {
    end_array(0);
  } else {
    for (ColumnBuffer& field : children_) field.add_null();
  }
}

void ColumnBuffer::end_array(std::size_t items) {
  items_ += items;
  append_fixed(data_, items_);
}

void ColumnBuffer::move_block_to(std::string& out) {
  out.append(nulls_).append(data_);
  nulls_.clear();
  data_.clear();
  items_ = 0;
  for (ColumnBuffer& child : children_) child.move_block_to(out);
}

NativeWriter::NativeWriter(const fs::path& path, std::vector<ColumnBuffer> columns)
    : file_(open_file(path, O_CREAT | O_EXCL | O_WRONLY)), columns_(std::move(columns)) {}

void NativeWriter::end_row(std::size_t bytes) {
  constexpr std::size_t kBlockBytes = std::size_t{2} << 20U;
  ++total_rows_;
  ++block_rows_;
  block_bytes_ += bytes + (columns_.size() * 8);
  if (block_bytes_ >= kBlockBytes) write_block();
}

std::uint64_t NativeWriter::finish() {
  write_block();
  return total_rows_;
}

void NativeWriter::write_block() {
  if (block_rows_ == 0) return;
  std::string block;
  append_varint(block, columns_.size());
  append_varint(block, block_rows_);
  for (ColumnBuffer& column : columns_) {
    append_sized(block, column.name());
    append_sized(block, column.type());
    column.move_block_to(block);
  }
  write_all(file_.get(), block, "its working copy under ASSAY_HOME");
  block_rows_ = 0;
  block_bytes_ = 0;
}

}  // namespace assay::files
