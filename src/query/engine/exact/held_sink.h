#pragma once

#include "query/engine/amounts.h"
#include "query/engine/rows.h"

namespace assay::engine::exact {

// Holds back the start of a result until its first row, so that a query which fails before that can
// be run again. It gives the columns `names`, the scales of `amounts`, and `units`, unless those
// are empty.
class HeldSink final : public ForwardingSink {
 public:
  HeldSink(RowSink& next, std::vector<std::string> names,
           std::vector<std::optional<Amount>> amounts = {}, std::vector<std::string> units = {})
      : ForwardingSink(next),
        names_(std::move(names)),
        amounts_(std::move(amounts)),
        units_(std::move(units)) {}

  void begin(std::vector<Column> columns) override {
    if (columns.size() == names_.size()) {
      for (std::size_t at = 0; at < columns.size(); ++at) columns[at].name = names_[at];
    }
    for (std::size_t at = 0; columns.size() == amounts_.size() && at < columns.size(); ++at) {
      const std::optional<Amount>& amount = amounts_[at];
      if (amount && columns[at].shape == Shape::kFloat) columns[at].scale = amount->scale;
    }
    for (std::size_t at = 0; columns.size() == units_.size() && at < columns.size(); ++at)
      columns[at].meaning.unit = units_[at];
    columns_ = std::move(columns);
  }
  bool row(std::span<Cell> cells) override {
    if (!is_released_) release();
    return ForwardingSink::row(cells);
  }
  void row_binary(std::string_view bytes) override {
    if (!is_released_ && bytes.empty()) return;
    release();
    ForwardingSink::row_binary(bytes);
  }
  void warn(std::string warning) override {
    if (is_released_) {
      ForwardingSink::warn(std::move(warning));
    } else {
      warnings_.push_back(std::move(warning));
    }
  }

  // Passes on what is held. Call it when the result has ended, in case that had no row.
  void release() {
    if (std::exchange(is_released_, true)) return;
    for (std::string& warning : warnings_) ForwardingSink::warn(std::move(warning));
    if (columns_) ForwardingSink::begin(std::move(*columns_));
  }

  // Drops what is held. Returns false if some of the result has gone on already.
  bool forget() {
    warnings_.clear();
    columns_.reset();
    return !is_released_;
  }

 private:
  std::vector<std::string> names_;
  std::vector<std::optional<Amount>> amounts_;
  std::vector<std::string> units_;
  std::vector<std::string> warnings_;
  std::optional<std::vector<Column>> columns_;
  bool is_released_ = false;
};

}  // namespace assay::engine::exact
