#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "query/files/values/column_verdict.h"

namespace assay::files {

// Notices when a column such as "Currency", or one of nothing but codes such as EUR, names more
// than one, so that the amounts beside it cannot simply be added up.
class CurrencyProfile {
 public:
  CurrencyProfile() = default;
  explicit CurrencyProfile(std::string_view column_name);

  // False when observe() would learn nothing from `text`.
  bool wants(std::string_view text) const {
    return is_currency_column_ ? !other_ && text != first_.text
                               : !has_other_text_ && !contains(codes_, text);
  }
  void observe(std::string_view text, std::uint64_t place);
  void merge(const CurrencyProfile& later, std::uint64_t place_offset);
  void warn(const ColumnCase& column, ColumnVerdict& verdict) const;

  static auto saved_members(auto& self) {
    return std::tie(self.first_, self.other_, self.has_other_text_);
  }

 private:
  bool is_currency_column_ = false;
  Tally first_;
  Tally other_;
  // For a column of any other name.
  bool has_other_text_ = false;
  std::vector<std::string> codes_;  // Those seen, which need no second look.
};

}  // namespace assay::files
