#pragma once

#include <memory>

#include "base/call_context.h"
#include "features/reports/claims/finding.h"

namespace assay::reports::claims {

// A paragraph, a heading, a card or a table's row. A "|" parts the cells of the last two.
struct Text {
  enum class Role : std::uint8_t { kProse, kListItem, kHeading, kTableHeader, kTableRow };
  struct Cited {
    std::size_t start = 0;
    std::size_t end = 0;
    CellPlace cell;        // Its table is null for a figure that assay worked out.
    std::string operands;  // The columns and rows that such a figure is from, in words.
  };

  Role role = Role::kProse;
  std::string words;
  std::vector<Cited> cited;  // What assay wrote into it, in order.
};

// Checks what texts claim against query results. docs/how-to/claims.md says what counts as a claim.
class Checker {
 public:
  // The tables must outlive the checker, and the checker its findings.
  Checker(std::span<const ResultTable* const> tables, std::vector<PassedClaim> passed,
          CallContext context = {});
  ~Checker();

  // The text's claims in order. Give a page's texts in order too: a heading says what its
  // paragraphs are about, and a table's header what its columns are.
  std::vector<Finding> check(const Text& text);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace assay::reports::claims
