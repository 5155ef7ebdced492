#pragma once

#include "features/reports/claims/finding.h"
#include "features/reports/claims/reading.h"

namespace assay::reports::claims {

struct CheckedFigure {
  std::optional<Finding> finding;  // None for a figure that makes no claim, or is rightly cited.
  std::optional<Reading> reading;  // The one that is supported.
  bool has_wrong_direction = false;
};

// Checks the value of a phrase.
CheckedFigure check_figure(const Sentence& sentence, std::span<const Binding> bindings,
                           const Phrase& phrase);

// Contradicts "first passed 5 in May" and "overtook South in May" if the same held before.
std::optional<Finding> held_earlier(const Term& term, const Binding& binding,
                                    const Quantity& quantity,
                                    const std::function<bool(double)>& holds);

// A supported finding for the term, with the quantity's cell or its working.
Finding supported_by(const Term& term, const Binding& binding, const Quantity& quantity);
// A sentence that starts with `what`, which may be in lower case.
std::string as_sentence(std::string what);

}  // namespace assay::reports::claims
