#pragma once

#include <deque>

#include "base/binary.h"
#include "base/json.h"
#include "base/text.h"
#include "query/files/conversion/copy_manifest.h"
#include "query/files/values/column_saving.h"

namespace assay::files {

using Texts = std::vector<std::string>;

// Reads one data page of Parquet back. Strings come in quotes.
class PageReader {
 public:
  struct Value {
    unsigned repetition = 0;
    unsigned definition = 0;
    std::string text;
  };

  // `depth` counts the arrays round the scalar.
  static std::deque<Value> read(std::string_view page, const Field& field, unsigned depth) {
    PageReader reader(page);
    reader.skip_header();
    const std::vector<unsigned> repetitions = depth > 0 ? reader.levels() : std::vector<unsigned>();
    std::deque<Value> values;
    for (const unsigned definition : reader.levels()) {
      values.push_back({depth > 0 ? repetitions.at(values.size()) : 0, definition,
                        definition > depth ? reader.scalar(field) : "NULL"});
    }
    return values;
  }

 private:
  explicit PageReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t size) {
    const std::string_view bytes = rest_.substr(0, size);
    rest_ = rest_.substr(size);
    return bytes;
  }

  std::size_t varint() {
    const auto byte = static_cast<unsigned char>(take(1).front());
    return byte < 0x80 ? byte : (byte - 0x80U) + (varint() << 7U);
  }

  // A Thrift struct of numbers and structs.
  void skip_header() {
    for (std::size_t field = 0; (field = static_cast<unsigned char>(take(1).front())) != 0;)
      field % 16 == 12 ? skip_header() : static_cast<void>(varint());
  }

  std::vector<unsigned> levels() {
    std::vector<unsigned> levels;
    for (PageReader runs(take(load_fixed<std::uint32_t>(take(4)))); !runs.rest_.empty();) {
      const std::size_t length = runs.varint() / 2;
      levels.insert(levels.end(), length, static_cast<unsigned>(runs.varint()));
    }
    return levels;
  }

  std::string scalar(const Field& field) {
    const ColumnPlan& plan = field.plan;
    using Kind = ColumnPlan::Kind;
    if (plan.kind == Kind::kText)
      return "'" + std::string(take(load_fixed<std::uint32_t>(take(4)))) + "'";
    if (plan.kind == Kind::kBool) {
      const std::size_t bit = bits_++;
      return ((static_cast<unsigned>(rest_.at(bit / 8)) >> (bit % 8)) & 1U) != 0 ? "true" : "false";
    }
    std::string bytes(take(field.has_far_dates ? 8 : plan.width));
    std::string out;
    if (plan.kind == Kind::kFloat) {
      json::write_float(out, load_fixed<double>(bytes));
    } else if (plan.kind == Kind::kDate) {
      write_date(out, field.has_far_dates
                          ? static_cast<std::int32_t>(load_fixed<std::int64_t>(bytes) / 86'400'000)
                          : load_fixed<std::int32_t>(bytes));
    } else if (plan.kind == Kind::kTimestamp) {
      write_date_time(
          out, Seconds::from_ticks(load_fixed<std::int64_t>(bytes), std::max(3, plan.scale)));
      if (!plan.zone.empty()) out += 'Z';
    } else {
      if (plan.kind == Kind::kDecimal) std::ranges::reverse(bytes);
      out = Decimal::from_bytes(bytes, true, plan.scale).text();
    }
    return out;
  }

  std::string_view rest_;
  std::size_t bits_ = 0;
};

// Puts a field's cells together from the pages of its leaves.
class CellReader {
 public:
  CellReader(const Field& field, std::string_view file, std::span<const PagePlace>& pages,
             unsigned depth = 0)
      : is_array_(field.shape == Field::Shape::kArray), depth_(depth) {
    for (const Field& child : field.children)
      children_.emplace_back(child, file, pages, is_array_ ? depth + 1 : depth);
    if (!children_.empty()) return;
    values_ = PageReader::read(file.substr(pages.front().offset, pages.front().size), field, depth);
    pages = pages.subspan(1);
  }

  std::string next() {
    if (children_.empty()) {
      std::string text = values_.at(0).text;
      values_.pop_front();
      return text;
    }
    Texts parts;
    if (!is_array_) {
      for (CellReader& child : children_) parts.push_back(child.next());
      return "(" + join(parts, ",") + ")";
    }
    const bool is_empty = first_leaf().at(0).definition <= depth_;
    while (parts.empty() || (!first_leaf().empty() && first_leaf().front().repetition > depth_))
      parts.push_back(children_.front().next());
    return is_empty ? "[]" : "[" + join(parts, ",") + "]";
  }

 private:
  const std::deque<PageReader::Value>& first_leaf() const {
    return children_.empty() ? values_ : children_.front().first_leaf();
  }

  bool is_array_;
  unsigned depth_;
  std::vector<CellReader> children_;
  std::deque<PageReader::Value> values_;
};

// The columns of an entry of the cache, whose manifest follows its `parts`.
inline std::vector<Texts> read_kept_copy(const fs::path& entry, std::size_t parts) {
  Texts files;
  while (files.size() <= parts) files.push_back(read_file(entry / std::to_string(files.size())));
  CopyManifest manifest;
  saving::restore(json::parse(files.back()), manifest);
  std::vector<Texts> columns(manifest.schema.size());
  for (const FileCopy& file : manifest.files) {
    for (const Piece& piece : file.pieces) {
      std::span<const PagePlace> pages = piece.pages;
      for (std::size_t i = 0; i < columns.size() && piece.rows > 0; ++i) {
        CellReader cells(manifest.schema[i], files.at(piece.part), pages);
        for (std::uint64_t row = 0; row < piece.rows; ++row) columns[i].push_back(cells.next());
      }
    }
  }
  return columns;
}

}  // namespace assay::files
