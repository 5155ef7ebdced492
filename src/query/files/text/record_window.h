#pragma once

#include <exception>
#include <vector>

#include "query/files/text/record_looks.h"

namespace assay::files {

// Reads a file's records with a bounded view of those ahead. A fault of the file ends the records,
// so that the ones before it can be judged.
class RecordWindow {
 public:
  // `file` must outlive the window.
  RecordWindow(const DataFile& file, CsvDialect dialect, const CallContext& context)
      : reader_(file, dialect.separator, dialect.has_backslash_escapes, context) {}

  // The next `count` records, or fewer at the end or if they are huge. Valid until the next call.
  Records ahead(std::size_t count);
  void drop(std::size_t count);
  // Whether ahead() has met the end of the records.
  bool has_ended() const { return has_ended_; }
  const std::exception_ptr& failure() const { return failure_; }

  // Drops records while `take(fields, place)` returns true. `place` is a record without its fields.
  template <class Take>
  void take_while(const Take& take) {
    for (; first_ < records_.size(); drop(1)) {
      const CsvRecord& record = records_[first_];
      views_.assign(record.fields.begin(), record.fields.end());
      if (!take(views_, record)) return;
    }
    for (CsvRecord place; read(place);) {
      if (take(reader_.current().fields(), place)) continue;
      keep(std::move(place));
      return;
    }
  }

 private:
  bool read(CsvRecord& place);
  void keep(CsvRecord place);

  CsvReader reader_;
  std::vector<CsvRecord> records_;
  std::size_t first_ = 0;
  std::vector<std::string_view> views_;
  bool has_ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace assay::files
