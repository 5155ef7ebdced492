#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "query/workbooks/workbook.h"

namespace assay::workbooks {

// The texts that an Excel workbook's cells refer to by number.
class SharedStrings {
 public:
  void add(std::string_view text) {
    all_ += text;
    ends_.push_back(all_.size());
  }

  std::string_view at(std::size_t index) const {
    if (index >= ends_.size() - 1) throw damaged("a cell's text is missing");
    return std::string_view(all_).substr(ends_[index], ends_[index + 1] - ends_[index]);
  }

 private:
  std::string all_;
  std::vector<std::size_t> ends_ = {0};
};

}  // namespace assay::workbooks
