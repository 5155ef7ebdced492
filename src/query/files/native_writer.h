#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/file.h"
#include "query/files/column_plan.h"

namespace assay::files {

// Gathers one column of a block, in ClickHouse's Native format.
class ColumnBuffer {
 public:
  static ColumnBuffer scalar(std::string name, ColumnPlan plan);
  static ColumnBuffer array(std::string name, ColumnBuffer element);
  static ColumnBuffer tuple(std::string name, std::vector<ColumnBuffer> fields);

  const std::string& name() const { return name_; }
  std::string type() const;

  void add_text(std::string_view text);
  // ClickHouse has no NULL array or tuple: those get no items, or NULL in every field.
  void add_null();
  // For an array: add its items to child(0), then call this.
  void end_array(std::size_t items);
  ColumnBuffer& child(std::size_t index) { return children_.at(index); }

  void move_block_to(std::string& out);

 private:
  enum class Shape : std::uint8_t { kScalar, kArray, kTuple };

  ColumnBuffer(std::string name, Shape shape) : name_(std::move(name)), shape_(shape) {}

  std::string name_;
  Shape shape_;
  ColumnPlan plan_;
  std::vector<ColumnBuffer> children_;
  std::string nulls_;
  std::string data_;  // Values, or an array's end offsets.
  std::uint64_t items_ = 0;
};

// Writes a table as a Native file, holding one block in memory.
class NativeWriter {
 public:
  NativeWriter(const fs::path& path, std::vector<ColumnBuffer> columns);

  std::vector<ColumnBuffer>& columns() { return columns_; }
  // Call when every column has one more value. `bytes` is about how large the row was.
  void end_row(std::size_t bytes);
  // Returns the number of rows.
  std::uint64_t finish();

 private:
  void write_block();

  Descriptor file_;
  std::vector<ColumnBuffer> columns_;
  std::uint64_t total_rows_ = 0;
  std::size_t block_rows_ = 0;
  std::size_t block_bytes_ = 0;
};

}  // namespace assay::files
