#pragma once

#include <unordered_map>

#include "features/reports/claims/data/dataset.h"

namespace assay::reports::claims {

// One member of one dimension.
struct MemberRef {
  const Dataset* dataset = nullptr;
  std::uint32_t dimension = 0;
  std::uint32_t member = 0;
};

// Finds the rows' labels in a sentence.
class LabelIndex {
 public:
  // `dataset` must outlive the index.
  void add(const Dataset& dataset);

  // The members that the longest label at `tokens[at]` names, and how many tokens it takes.
  std::pair<std::span<const MemberRef>, std::size_t> find(Tokens tokens, std::size_t at) const;

 private:
  struct Entry {
    std::vector<MemberRef> members;
    bool is_part = false;  // It is only a word of longer labels, as "search" is of "Paid Search".
  };

  void enter(std::string key, MemberRef member);
  void add_member(MemberRef member);
  void add_parts(const Dataset& dataset, std::uint32_t dimension);
  // Whether an ordinary word, such as "high" or "it", is the label here.
  static bool is_meant(Tokens tokens, std::size_t at, const Entry& entry);

  std::unordered_map<std::string, Entry> entries_;
  std::size_t longest_ = 0;  // In words.
};

}  // namespace assay::reports::claims
