#pragma once

#include <gtest/gtest.h>

#include "base/text.h"
#include "query/files/conversion/conversion.h"
#include "query/files/page_reader.h"
#include "support/expect.h"
#include "support/temporary_folder.h"

namespace assay::files {

// The table that a file with this content makes.
struct Converted {
  explicit Converted(std::string_view content, const std::string& name = "data.csv",
                     const TableOptions& options = {}, std::size_t table_index = 0) {
    const test::TemporaryFolder folder;
    read({.path = folder.write(name, content),
          .label = name,
          .format = format_of(name).value(),
          .options = options,
          .table_index = table_index,
          .name = {"default", "data"}},
         folder.path() / "cache", {});
  }

  // `cache` may have the copy of an earlier state of the table, and of no other table.
  Converted(const DataFile& table, const fs::path& cache, ConversionSettings settings) {
    read(table, cache, std::move(settings));
  }

  void read(const DataFile& table, const fs::path& cache_folder, ConversionSettings settings) {
    const test::TemporaryFolder folder;
    CopyCache cache(cache_folder, 1U << 30U);
    settings.cache = &cache;
    settings.least_kept_bytes = 0;
    copy = convert_table(table, folder.path() / "copy", settings, CallContext());
    columns = read_kept_copy(fs::directory_iterator(cache_folder)->path(), copy.has_tail ? 2 : 1);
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

  TableCopy copy;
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
