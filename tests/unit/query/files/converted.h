#pragma once

#include <gtest/gtest.h>

#include "base/binary.h"
#include "base/json.h"
#include "base/text.h"
#include "query/files/table_copy.h"
#include "support/expect.h"
#include "support/temporary_folder.h"

namespace assay::files {

using Texts = std::vector<std::string>;

// Reads a Native file back by the types that it names, as the engine does. Strings come in quotes.
class NativeReader {
 public:
  explicit NativeReader(std::string_view bytes) : rest_(bytes) {}

  std::vector<Texts> columns(std::size_t count) {
    std::vector<Texts> columns(count);
    while (!rest_.empty()) {
      EXPECT_EQ(varint(), count);
      const std::size_t rows = varint();
      for (Texts& column : columns) {
        take(varint());
        std::string_view type = take(varint());
        for (std::string& cell : cells(type, rows)) column.push_back(std::move(cell));
      }
    }
    return columns;
  }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view bytes = rest_.substr(0, size);
    rest_ = rest_.substr(size);
    return bytes;
  }

  std::size_t varint() {
    const auto byte = static_cast<unsigned char>(take(1).front());
    return byte < 0x80 ? byte : (byte - 0x80U) + (varint() << 7U);
  }

  // Takes one type off `type`.
  Texts cells(std::string_view& type, std::size_t rows) {
    Texts out(rows);
    if (consume(type, "Array(")) {
      std::vector<std::size_t> ends = {0};
      while (ends.size() <= rows) ends.push_back(load_fixed<std::uint64_t>(take(8)));
      const Texts items = cells(type, ends.back());
      for (std::size_t i = 0; i < rows; ++i) {
        out[i] = "[" + join(std::span(items).subspan(ends[i], ends[i + 1] - ends[i]), ",") + "]";
      }
    } else if (consume(type, "Tuple(")) {
      for (char before = '('; before == '(' || consume(type, ", "); before = ',') {
        type.remove_prefix(type.find("` ") + 2);
        const Texts field = cells(type, rows);
        for (std::size_t i = 0; i < rows; ++i) out[i] += before + field[i];
      }
      for (std::string& cell : out) cell += ')';
    } else {
      EXPECT_TRUE(consume(type, "Nullable("));
      const std::string_view name = type.substr(0, type.find(')'));
      type.remove_prefix(name.size() + (contains(name, '(') ? 1 : 0));
      const std::string_view nulls = take(rows);
      for (std::size_t i = 0; i < rows; ++i) {
        out[i] = scalar(name);
        if (nulls[i] != 0) out[i] = "NULL";
      }
    }
    EXPECT_TRUE(consume(type, ")"));
    return out;
  }

  std::string scalar(std::string_view type) {
    const auto number = [&] { return parse_number<int>(consume_digits(type)).value(); };
    std::string out;
    if (type == "String") return "'" + std::string(take(varint())) + "'";
    if (type == "Bool") return take(1).front() != 0 ? "true" : "false";
    if (type == "Float64") {
      json::write_float(out, load_fixed<double>(take(8)));
    } else if (type == "Date32") {
      write_date(out, load_fixed<std::int32_t>(take(4)));
    } else if (consume(type, "DateTime64(")) {
      write_date_time(out, Seconds::from_ticks(load_fixed<std::int64_t>(take(8)), number()));
      if (type == ", 'UTC'") out += 'Z';
    } else if (consume(type, "Decimal(")) {
      const std::size_t width = number() == 38 ? 16 : 32;
      consume(type, ", ");
      out = Decimal::from_bytes(take(width), true, number()).text();
    } else if (consume(type, "Int")) {
      out = Decimal::from_bytes(take(number() / 8), true, 0).text();
    }
    return out;
  }

  std::string_view rest_;
};

// The table that a file with this content makes.
struct Converted {
  explicit Converted(std::string_view content, const std::string& name = "data.csv") {
    const test::TemporaryFolder folder;
    const DataFile file{folder.write(name, content), name, format_of(name).value()};
    const bool is_json = file.format == Format::kJson || file.format == Format::kJsonLines;
    const fs::path target = folder.path() / "copy";
    const TableCopy copy = (is_json ? copy_json : copy_delimited)(file, target, CallContext());
    columns = NativeReader(read_file(target)).columns(copy.columns.size());
    EXPECT_EQ(columns.front().size(), copy.rows);
    for (const TableCopy::Column& column : copy.columns) {
      std::string_view type = column.type;
      if (consume(type, "Nullable(")) type.remove_suffix(1);
      schema += (schema.empty() ? "" : ", ") + column.name + " " + std::string(type);
    }
    warnings = join(copy.warnings, " ");
    notes = join(copy.notes, " ");
  }

  // Such as "1,'a' | 2,'b'".
  std::string rows() const {
    Texts rows(columns.front().size());
    for (const Texts& column : columns) {
      for (std::size_t i = 0; i < rows.size(); ++i) {
        rows[i] += (rows[i].empty() ? "" : ",") + column[i];
      }
    }
    return join(rows, " | ");
  }

  std::string schema;  // Such as "id Int64, name String".
  std::vector<Texts> columns;
  std::string warnings;
  std::string notes;
};

struct Case {
  std::string_view content;
  std::string_view schema;
  std::string_view rows;
  std::string_view warning;  // Part of one. Empty when there must be none.
};

inline void expect_tables(const std::string& name, std::initializer_list<Case> cases) {
  for (const Case& expected : cases) {
    SCOPED_TRACE(std::string(expected.content));
    try {
      const Converted table(expected.content, name);
      EXPECT_EQ(table.schema, expected.schema);
      EXPECT_EQ(table.rows(), expected.rows);
      EXPECT_TRUE(test::mentions(table.warnings, expected.warning));
      EXPECT_EQ(table.warnings.empty(), expected.warning.empty()) << table.warnings;
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

}  // namespace assay::files
