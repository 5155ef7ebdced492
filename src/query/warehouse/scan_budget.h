#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform/store/store.h"
#include "query/policy/access.h"

namespace assay::warehouse {

inline constexpr double kBytesPerGb = 1e9;

// What one caller may read on one UTC day. The count is in the store, so every process shares it.
class ScanBudget {
 public:
  // Today's budgets that bear on `source`: one for all sources, and one for that source alone.
  static std::vector<ScanBudget> all_for(store::Store& store, const policy::Access& access,
                                         const std::string& source, const Caller& caller);

  const std::string& rule() const { return rule_; }
  const std::string& source() const { return source_; }  // Empty for all sources.
  std::int64_t bytes() const { return bytes_; }
  std::string resets_at() const;

  std::int64_t left() const;
  // Charges `bytes` if they are left, in one step, and says whether they were.
  bool reserve(std::int64_t bytes) const;
  // Charges `bytes` in any case. A negative number gives some back.
  void charge(std::int64_t bytes) const;

 private:
  ScanBudget(store::Store& store, std::string caller, const policy::LimitRule& rule);
  bool add(std::int64_t bytes, std::int64_t ceiling) const;

  store::Store* store_;
  std::string caller_;
  std::string rule_;
  std::string source_;
  std::int64_t bytes_;
  std::int64_t day_;  // Since 1970.
};

}  // namespace assay::warehouse
