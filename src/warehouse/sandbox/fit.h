#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/embedded/workshop.h"

// ClickHouse would cut 2.6 to 2, wrap 300 to 44, and turn 30 February into 1 March, without a word.
// These throw for a value that its column cannot hold, and return a warning where digits are cut.
namespace assay::warehouse {

struct Assignment {
  std::string column;
  std::string_view value;
};

std::vector<std::string> check_update(engine::embedded::Workshop& workshop, std::string_view table,
                                      std::span<const Assignment> assignments,
                                      std::string_view condition, const Control& control);

// `rows` is the statement from VALUES or SELECT on. No `columns` stand for all.
std::vector<std::string> check_insert(engine::embedded::Workshop& workshop, std::string_view table,
                                      std::span<const std::string> columns, std::string_view rows,
                                      const Control& control);

}  // namespace assay::warehouse
