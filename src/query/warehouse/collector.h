#pragma once

#include <functional>
#include <set>

#include "base/hash.h"
#include "query/warehouse/result.h"

namespace assay::warehouse {

struct Caps {
  std::size_t rows = 0;
  bool rows_is_ceiling = false;  // Whether the caller could not have asked for more.
  std::size_t reply_bytes = 0;
  std::size_t stored_bytes = 0;
};

// Gathers a result within its caps, and words each cut as a warning. Every row that it keeps fits
// a reply of its own.
class Collector final : public engine::RowSink {
 public:
  // `receipt` says what is asked; the rest of it is filled in here.
  Collector(Receipt receipt, Caps caps) : result_{std::move(receipt), {}}, caps_(caps) {}

  // Throws TOO_LARGE when not even a row of cut cells would fit.
  void begin(std::vector<engine::Column> columns) override;
  bool row(std::span<engine::Cell> cells) override;
  void warn(std::string warning) override;
  void note_options(const sql::TableName& table, const json::Object& options) override {
    result_.receipt.table_options[table.text()] = options;
  }

  // `annotate` may add to the columns what a later reader of the stored rows must know.
  void annotate_with(std::function<void(std::vector<engine::Column>&)> annotate) {
    annotate_ = std::move(annotate);
  }

  Result finish() &&;

 private:
  void fit(std::span<engine::Cell> cells) const;
  void stop(std::string warning);
  void hash_new_rows();

  Result result_;
  Caps caps_;
  std::function<void(std::vector<engine::Column>&)> annotate_;
  Sha256 hash_;  // Of the rows so far as a JSON array, which lacks its last bracket.
  std::size_t hashed_bytes_ = 0;
  std::size_t row_bytes_ = 0;
  std::size_t warning_bytes_ = 0;
  std::set<std::string> seen_warnings_;
  std::size_t dropped_warnings_ = 0;
  std::size_t cut_cells_ = 0;
  std::size_t first_cut_column_ = 0;
};

}  // namespace assay::warehouse
