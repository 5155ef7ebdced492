#pragma once

#include "query/warehouse/copies/file_sink.h"

namespace assay::warehouse {

// CSV with a header. Text is always quoted, so NULL, which is nothing, differs from empty text.
// Text that a spreadsheet would run as a formula gets an apostrophe in front.
class CsvSink final : public FileSink {
 public:
  using FileSink::FileSink;

  void begin(std::vector<engine::Column> columns) override;
  Copied finish() override;

 private:
  void encode(std::span<const engine::Cell> cells, std::string& out) override;
  void write_text(std::string_view text, std::string& out);

  std::uint64_t defused_ = 0;
};

}  // namespace assay::warehouse
