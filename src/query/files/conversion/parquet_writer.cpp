#include "query/files/conversion/parquet_writer.h"

#include <fcntl.h>

#include "base/binary.h"
#include "query/files/conversion/thrift_writer.h"

// The numbers here are those of parquet.thrift, in apache/parquet-format.
namespace assay::files {
namespace {

constexpr unsigned kListItem = ThriftWriter::kItem;
constexpr std::string_view kParquetMagic = "PAR1";

enum Physical : std::uint8_t {
  kBoolean = 0,
  kInt32 = 1,
  kInt64 = 2,
  kDouble = 5,
  kBytes = 6,
  kFixedBytes = 7,
};
enum Repetition : std::uint8_t { kRequired = 0, kOptional = 1, kRepeated = 2 };
enum Converted : std::uint8_t { kAsUtf8 = 0, kAsList = 3, kAsDecimal = 5, kAsDate = 6 };

Physical physical_type(const ColumnPlan& plan) {
  switch (plan.kind) {
    case ColumnPlan::Kind::kText: return kBytes;
    case ColumnPlan::Kind::kBool: return kBoolean;
    case ColumnPlan::Kind::kFloat: return kDouble;
    case ColumnPlan::Kind::kDecimal: return kFixedBytes;
    default: break;
  }
  if (plan.width == 4) return kInt32;
  // ClickHouse reads its own wide integers from their bytes.
  return plan.width == 8 ? kInt64 : kFixedBytes;
}

// The SchemaElements of a table, and what each of its column chunks must repeat.
class SchemaWriter {
 public:
  struct Leaf {
    Physical type;
    std::vector<std::string_view> path;
  };

  explicit SchemaWriter(const Schema& schema) {
    begin().text(4, "schema").int32(5, schema.size()).end();
    for (const Field& field : schema) add(field, field.name, {});
  }

  std::string elements;
  std::size_t count = 0;
  std::vector<Leaf> leaves;

 private:
  ThriftWriter begin() {
    ++count;
    return ThriftWriter(elements);
  }

  void add(const Field& field, std::string_view name, std::vector<std::string_view> path) {
    path.push_back(name);
    if (field.children.empty()) {
      const ColumnPlan plan = field.has_far_dates
                                  ? ColumnPlan{.kind = ColumnPlan::Kind::kTimestamp, .width = 8}
                                  : field.plan;
      leaves.push_back({physical_type(plan), std::move(path)});
      add_scalar(plan, name);
    } else if (field.shape == Field::Shape::kArray) {
      begin().int32(3, kRequired).text(4, name).int32(5, 1).int32(6, kAsList).end();
      begin().int32(3, kRepeated).text(4, path.emplace_back("list")).int32(5, 1).end();
      add(field.children.front(), "element", path);
    } else {
      begin().int32(3, kRequired).text(4, name).int32(5, field.children.size()).end();
      for (const Field& child : field.children) add(child, child.name, path);
    }
  }

  void add_scalar(const ColumnPlan& plan, std::string_view name) {
    ThriftWriter element = begin();
    element.int32(1, physical_type(plan));
    if (physical_type(plan) == kFixedBytes) element.int32(2, plan.width);
    element.int32(3, kOptional).text(4, name);
    const auto scale = static_cast<unsigned>(plan.scale);
    if (plan.kind == ColumnPlan::Kind::kText) element.int32(6, kAsUtf8);
    if (plan.kind == ColumnPlan::Kind::kDate) element.int32(6, kAsDate);
    if (plan.kind == ColumnPlan::Kind::kDecimal) {
      element.int32(6, kAsDecimal).int32(7, scale).int32(8, static_cast<unsigned>(plan.precision));
    }
    if (plan.kind == ColumnPlan::Kind::kTimestamp) {
      const unsigned unit = std::max(1U, (scale + 2) / 3);
      element.begin(10).begin(8).truth(1, true).begin(2).begin(unit).end().end().end().end();
    }
    element.end();
  }
};

void write_column_chunk(ThriftWriter& footer, const SchemaWriter::Leaf& leaf,
                        const PagePlace& place) {
  constexpr unsigned kPlain = 0;
  constexpr unsigned kRunLength = 3;
  constexpr unsigned kUncompressed = 0;
  footer.begin(kListItem).int64(2, 0).begin(3).int32(1, leaf.type);
  footer.list(2, ThriftType::kInteger, 2).int32(kListItem, kPlain).int32(kListItem, kRunLength);
  footer.list(3, ThriftType::kBinary, leaf.path.size());
  for (const std::string_view name : leaf.path) footer.text(kListItem, name);
  footer.int32(4, kUncompressed).int64(5, place.values).int64(6, place.size).int64(7, place.size);
  footer.int64(9, place.offset).end().end();
}

}  // namespace

ParquetWriter::ParquetWriter(const fs::path& path)
    : file_(open_file(path, O_CREAT | O_EXCL | O_WRONLY)) {
  write(kParquetMagic);
}

std::size_t ParquetWriter::add(const std::shared_ptr<const Schema>& schema, std::uint64_t rows,
                               std::span<const Page> pages) {
  constexpr std::size_t kGroupBytes = std::size_t{4} << 20U;
  // The footer has an entry for each column of each group, so a wide table gets fewer groups.
  constexpr std::size_t kColumnBytes = std::size_t{8} << 10U;
  if (schema != schema_ || bytes_ >= std::max(kGroupBytes, pages.size() * kColumnBytes)) flush();
  schema_ = schema;
  columns_.resize(pages.size());
  std::vector<PagePlace>& places = places_.emplace_back();
  places.reserve(pages.size());
  for (std::size_t i = 0; i < pages.size(); ++i) {
    places.push_back({columns_[i].bytes.size(), pages[i].bytes.size(), pages[i].values});
    columns_[i].bytes += pages[i].bytes;
    columns_[i].values += pages[i].values;
    bytes_ += pages[i].bytes.size();
  }
  rows_ += rows;
  return places_.size() - 1;
}

void ParquetWriter::flush() {
  if (first_block_ == places_.size()) return;
  RowGroup& group = groups_.emplace_back(RowGroup{.rows = std::exchange(rows_, 0)});
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    Page& column = columns_[i];
    group.columns.push_back({size_, column.bytes.size(), std::exchange(column.values, 0)});
    for (std::size_t block = first_block_; block < places_.size(); ++block)
      places_[block][i].offset += size_;
    write(column.bytes);
    column.bytes.clear();
  }
  first_block_ = places_.size();
  bytes_ = 0;
}

std::string ParquetWriter::finish(const Schema& schema) {
  flush();
  const SchemaWriter described(schema);
  std::uint64_t rows = 0;
  for (const RowGroup& group : groups_) rows += group.rows;
  std::string bytes;
  ThriftWriter footer(bytes);
  footer.int32(1, 1).list(2, ThriftType::kStruct, described.count);
  bytes += described.elements;
  footer.int64(3, rows).list(4, ThriftType::kStruct, groups_.size());
  for (const RowGroup& group : groups_) {
    footer.begin(kListItem).list(1, ThriftType::kStruct, group.columns.size());
    std::uint64_t size = 0;
    for (std::size_t i = 0; i < group.columns.size(); ++i) {
      write_column_chunk(footer, described.leaves.at(i), group.columns[i]);
      size += group.columns[i].size;
    }
    footer.int64(2, size).int64(3, group.rows).end();
  }
  footer.end();
  append_fixed(bytes, static_cast<std::uint32_t>(bytes.size()));
  write(bytes.append(kParquetMagic));
  return checksum_.text();
}

void ParquetWriter::write(std::string_view bytes) {
  write_all(file_.get(), bytes, "its working copy under ASSAY_HOME");
  checksum_.add(bytes);
  size_ += bytes.size();
}

}  // namespace assay::files
