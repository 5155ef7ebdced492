#include "query/files/parquet/parquet_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "base/binary.h"
#include "base/file_input.h"
#include "base/text.h"
#include "query/files/parquet/thrift_reader.h"

namespace assay::files {
namespace {

// The footer is read in the server's own process, and one byte of it can ask for a whole struct.
constexpr std::uint32_t kMaxFooterMebibytes = 256;
constexpr std::size_t kMaxSchemaElements = 100'000;
constexpr std::size_t kMaxRowGroups = 1'000'000;

void check_footer_list(std::size_t index, std::size_t most, std::string_view items) {
  if (index >= most) throw unreadable(fmt::format("it has more than {} {}", most, items));
}

struct SchemaElement {
  enum class Repetition : std::uint8_t { kRequired, kOptional, kRepeated };

  std::string_view name;
  Repetition repetition = Repetition::kRequired;
  std::int64_t children = 0;
  std::optional<std::int64_t> field_id;
  bool has_no_type = false;
};

std::string_view schema_in(std::string_view footer) {
  std::string_view schema;
  ThriftReader reader(footer);
  reader.fields([&](int id) {
    if (id != 2) return;
    schema = reader.rest();
    reader.items([](std::size_t index) {
      check_footer_list(index, kMaxSchemaElements, "columns and nested fields");
    });
    schema.remove_suffix(reader.rest().size());
  });
  return schema;
}

SchemaElement read_element(ThriftReader& reader) {
  constexpr int kNullType = 11;
  SchemaElement element;
  reader.fields([&](int id) {
    if (id == 3) element.repetition = static_cast<SchemaElement::Repetition>(reader.integer());
    if (id == 4) element.name = reader.text();
    if (id == 5) element.children = std::clamp<std::int64_t>(reader.integer(), 0, INT32_MAX);
    if (id == 9) element.field_id = reader.integer();
    if (id == 10) reader.fields([&](int type) { element.has_no_type = type == kNullType; });
  });
  return element;
}

std::vector<SchemaElement> read_schema(std::string_view schema) {
  std::vector<SchemaElement> elements;
  ThriftReader reader(schema);
  reader.items([&](std::size_t /*index*/) { elements.push_back(read_element(reader)); });
  return elements;
}

// The schema is a tree in depth-first order, which starts with its root.
std::vector<ParquetFile::Column> top_columns(const std::vector<SchemaElement>& elements) {
  using Repetition = SchemaElement::Repetition;
  std::vector<ParquetFile::Column> columns;
  std::size_t leaves = 0;
  std::int64_t pending = 0;  // Elements of the last column that are still to come.
  for (std::size_t at = 1; at < elements.size(); ++at) {
    const SchemaElement& element = elements[at];
    if (pending == 0) {
      columns.push_back({.name = std::string(element.name),
                         .is_optional = element.repetition == Repetition::kOptional,
                         .leaf = leaves,
                         .field_id = element.field_id,
                         .has_no_type = element.has_no_type});
      pending = 1;
    }
    if (ParquetFile::Column& column = columns.back(); leaves == column.leaf) {
      if (element.repetition != Repetition::kRequired) ++column.most_definition;
      if (element.repetition == Repetition::kRepeated) ++column.most_repetition;
    }
    pending += element.children - 1;
    if (element.children == 0) ++leaves;
  }
  return columns;
}

// A group of the schema whose children are being read.
struct OpenGroup {
  std::int64_t children = 0;
  unsigned definition = 0;
  unsigned repetition = 0;
  std::string_view field;
  bool holds_items = false;  // Its children are a list's or a map's, and their names mean nothing.
};

void read_chunk_metadata(ThriftReader& reader, ParquetFile::Chunk& chunk) {
  const auto read_statistic = [&](int id) {
    if (id == 3) chunk.may_have_nulls = reader.integer() != 0;
  };
  reader.fields([&](int id) {
    if (id == 4) chunk.codec = reader.integer();
    // The first data page, and the dictionary before it. Some writers give 0 for no dictionary.
    if (id == 9 || id == 11) {
      const std::int64_t start = reader.integer();
      if (start > 0 && (chunk.start == 0 || start < chunk.start)) chunk.start = start;
    }
    if (id == 12) reader.fields(read_statistic);
  });
}

ParquetFile::Chunk read_row_group(ThriftReader& reader, std::size_t leaf) {
  ParquetFile::Chunk chunk;
  const auto read_chunk = [&](int id) {
    if (id == 3) read_chunk_metadata(reader, chunk);
  };
  const auto read_leaf = [&](std::size_t index) {
    if (index == leaf) reader.fields(read_chunk);
  };
  reader.fields([&](int id) {
    if (id == 1) reader.items(read_leaf);
    if (id == 3) chunk.rows = reader.integer();
  });
  return chunk;
}

}  // namespace

void check_parquet_ends(const fs::path& path) {
  constexpr std::string_view kMagic = "PAR1";
  std::ifstream file(path, std::ios::binary);
  if (!file) throw unreadable(std::generic_category().message(errno));
  std::string first(kMagic.size(), '\0');
  std::string last = first;
  file.read(first.data(), std::ssize(first));
  file.seekg(-std::ssize(last), std::ios::end).read(last.data(), std::ssize(last));
  if (first != kMagic) throw unreadable("it is not a Parquet file, or it is encrypted");
  if (last != kMagic) throw unreadable("it is cut short, or still being written");
}

// A file ends with its footer, the footer's length and "PAR1".
ParquetFile::ParquetFile(const fs::path& path)
    : file_(open_file(path, O_RDONLY)), size_(lseek(file_.get(), 0, SEEK_END)) {
  constexpr std::int64_t kTrailerBytes = 8;
  check_parquet_ends(path);
  if (size_ < kTrailerBytes) throw unreadable("it is cut short");
  const std::int64_t length = load_fixed<std::uint32_t>(read(size_ - kTrailerBytes, kTrailerBytes));
  if (length > kMaxFooterMebibytes << 20U)
    throw unreadable(fmt::format("its footer is over {} MiB", kMaxFooterMebibytes));
  footer_ = read(size_ - kTrailerBytes - length, length);
  schema_ = schema_in(footer_);
  columns_ = top_columns(read_schema(schema_));
}

std::vector<ParquetFile::Inner> ParquetFile::inner_groups() const {
  using Repetition = SchemaElement::Repetition;
  const std::vector<SchemaElement> elements = read_schema(schema_);
  std::vector<Inner> groups;
  std::vector<OpenGroup> path;
  std::size_t leaves = 0;
  std::size_t with_leaf = 0;  // How many of `groups` have theirs.
  for (std::size_t at = 1; at < elements.size(); ++at) {
    const SchemaElement& element = elements[at];
    while (!path.empty() && path.back().children == 0) path.pop_back();
    const OpenGroup parent = path.empty() ? OpenGroup() : path.back();
    if (!path.empty()) --path.back().children;
    const bool is_repeated = element.repetition == Repetition::kRepeated;
    const bool is_item =
        parent.holds_items && is_one_of(element.name, {"element", "item", "value"});
    const OpenGroup own{element.children,
                        parent.definition + (element.repetition == Repetition::kRequired ? 0U : 1U),
                        parent.repetition + (is_repeated ? 1U : 0U),
                        is_item || (is_repeated && !path.empty()) ? parent.field : element.name,
                        is_repeated};
    if (element.children == 0) {
      for (; with_leaf < groups.size(); ++with_leaf) {
        groups[with_leaf].first_leaf = {
            .leaf = leaves, .most_definition = own.definition, .most_repetition = own.repetition};
      }
      ++leaves;
      continue;
    }
    if (!path.empty() && element.repetition == Repetition::kOptional) {
      groups.push_back(
          {std::string(path.front().field), std::string(own.field), is_item, parent.definition});
    }
    path.push_back(own);
  }
  groups.resize(with_leaf);
  return groups;
}

std::vector<ParquetFile::Chunk> ParquetFile::chunks(const Column& column) const {
  std::vector<Chunk> found;
  ThriftReader reader(footer_);
  const auto read_group = [&](std::size_t index) {
    check_footer_list(index, kMaxRowGroups, "row groups");
    found.push_back(read_row_group(reader, column.leaf));
  };
  reader.fields([&](int id) {
    if (id == 4) reader.items(read_group);
  });
  return found;
}

ParquetFile::Sizes ParquetFile::sizes() const {
  Sizes sizes{.bytes = std::vector<double>(columns_.size())};
  ThriftReader reader(footer_);
  const auto read_leaf = [&](std::size_t leaf) {
    const auto next = std::ranges::upper_bound(columns_, leaf, {}, &Column::leaf);
    if (next == columns_.begin()) return;
    double& bytes = sizes.bytes[static_cast<std::size_t>(next - columns_.begin()) - 1];
    const auto read_metadata = [&](int id) {
      if (id == 7) bytes += static_cast<double>(reader.integer());
    };
    reader.fields([&](int id) {
      if (id == 3) reader.fields(read_metadata);
    });
  };
  const auto read_group = [&](std::size_t index) {
    check_footer_list(index, kMaxRowGroups, "row groups");
    reader.fields([&](int id) {
      if (id == 1) reader.items(read_leaf);
      if (id == 3) sizes.rows += static_cast<double>(reader.integer());
    });
  };
  reader.fields([&](int id) {
    if (id == 4) reader.items(read_group);
  });
  return sizes;
}

std::string ParquetFile::read(std::int64_t start, std::int64_t bytes) const {
  if (start < 0 || start > size_ || bytes < 0) throw unreadable("it points beyond its own end");
  std::string content(std::min(bytes, size_ - start), '\0');
  if (pread(file_.get(), content.data(), content.size(), start) != std::ssize(content))
    throw unreadable("it changed while it was being read");
  return content;
}

}  // namespace assay::files
