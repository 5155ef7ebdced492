#pragma once

#include <string>
#include <vector>

#include "base/file.h"

#include "query/engine/rows.h"
#include "query/warehouse/copies/text_columns.h"

namespace assay::warehouse {

// What a copy of a result holds.
struct Copied {
  std::vector<engine::Column> columns;  // With distinct names.
  std::uint64_t row_count = 0;
  std::vector<std::string> warnings;
  std::vector<std::string> caveats;  // Where a query on the copy may differ from one on its source.
  std::uint64_t stored_bytes = 0;    // Of a scratch table that is a blob.
  TextColumns text_columns;

  // Adds to text_columns those of `earlier` that are strings here.
  void inherit(const TextColumns& earlier);
};

// Streams a result into a new file, in flat memory. A copy is whole or it fails: a cut cell, or
// more than `max_bytes`, throws TOO_LARGE.
class FileSink : public engine::RowSink {
 public:
  FileSink(const fs::path& file, std::uint64_t max_bytes);

  void begin(std::vector<engine::Column> columns) override;
  bool row(std::span<engine::Cell> cells) final;
  void warn(std::string warning) final;

  // Notes that result columns of these names, if they are strings, had other types before.
  void inherit(TextColumns columns) { inherited_ = std::move(columns); }

  // Closes the file. Rows that came as RowBinary are not counted.
  virtual Copied finish();

 protected:
  virtual void encode(std::span<const engine::Cell> cells, std::string& out) = 0;
  void write(std::string_view bytes);
  // Records that `column` has lost its type.
  static TextColumn& note_text(const engine::Column& column, Copied& copied);
  // Whether a column's values are text at the source too.
  static bool is_plain_text(const engine::Column& column);
  const std::vector<engine::Column>& columns() const { return copied_.columns; }

 private:
  void flush();

  Descriptor file_;
  std::uint64_t max_bytes_;
  std::uint64_t written_ = 0;
  std::string buffer_;
  Copied copied_;
  TextColumns inherited_;
};

}  // namespace assay::warehouse
