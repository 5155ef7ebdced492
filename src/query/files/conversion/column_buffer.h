#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "query/files/conversion/schema.h"
#include "query/files/values/column_profile.h"

namespace assay::files {

// The values that some rows have in one scalar, as an uncompressed data page of Parquet.
struct Page {
  std::string bytes;
  std::uint64_t values = 0;  // With the NULLs.
};

// Gathers one field's values. `repetition` is Parquet's level: 0 for a row's first value, and
// otherwise the depth of the array that the value continues.
class ColumnBuffer {
 public:
  // `field` must outlive the buffer. `depth` counts the arrays round it.
  explicit ColumnBuffer(const Field& field, unsigned depth = 0);

  const Field& field() const { return field_; }
  unsigned depth() const { return depth_; }
  std::vector<ColumnBuffer>& children() { return children_; }

  // Returns false when the field's plan cannot hold the text. A `profile` observes the text.
  bool add_text(std::string_view text, unsigned repetition, ColumnProfile* profile,
                std::uint64_t place) {
    const Encoded encoded = profile == nullptr
                                ? field_.plan.try_encode(text, values_)
                                : profile->observe_and_encode(text, place, field_.plan, values_);
    add_levels(repetition, encoded == Encoded::kValue ? depth_ + 1 : depth_, 1);
    return encoded != Encoded::kMisfit;
  }
  // A value in each of `rows`. No text is taken for NULL.
  void add_exactly(std::string_view text, unsigned repetition, std::uint64_t rows = 1);
  // ClickHouse has no NULL array or tuple: those get no items, or NULL in every field.
  void add_null(unsigned repetition, std::uint64_t rows = 1) {
    add_levels(repetition, depth_, rows);
  }

  // Appends a page for each leaf.
  void write_pages(std::vector<Page>& pages) &&;

 private:
  // Levels in runs, so that a column of NULLs takes no memory.
  struct Levels {
    std::string runs;
    unsigned level = 0;
    std::uint64_t length = 0;

    void add(unsigned next, std::uint64_t count) {
      if (next != level) end_run();
      level = next;
      length += count;
    }
    void end_run();
    void write(std::string& out);
  };

  void add_levels(unsigned repetition, unsigned definition, std::uint64_t count) {
    if (!children_.empty()) {
      add_to_children(repetition, definition, count);
      return;
    }
    count_ += count;
    definitions_.add(definition, count);
    if (depth_ > 0) repetitions_.add(repetition, count);
  }
  void add_to_children(unsigned repetition, unsigned definition, std::uint64_t count);

  const Field& field_;
  unsigned depth_;
  std::vector<ColumnBuffer> children_;
  std::uint64_t count_ = 0;
  Levels repetitions_;
  Levels definitions_;
  std::string values_;  // In ClickHouse's binary form.
};

}  // namespace assay::files
