#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <sstream>
#include <string>
#include <vector>

namespace assay::test {

// Runs a RapidCheck property on the same cases every time. RC_PARAMS="seed=7 max_success=100000"
// searches further.
template <class Property>
void check_property(Property property, int cases = 200) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = cases;
  if (secure_getenv("RC_PARAMS") != nullptr) parameters = rc::detail::configuration().testParams;
  // The shorter overloads print a random seed that is not the one in use.
  rc::detail::TestListenerAdapter quiet;
  const rc::detail::TestResult result =
      rc::detail::checkProperty(rc::detail::toProperty(property), {}, parameters, quiet, {});
  if (result.is<rc::detail::SuccessResult>()) return;
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  ADD_FAILURE() << report.str();
}

// Within a property: a number from `least` to `most`, whatever the size of the case.
inline int any_between(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

// Within a property: one of `choices`.
inline std::string any_of(const std::vector<std::string>& choices) {
  return choices.at(any_between(0, static_cast<int>(choices.size()) - 1));
}

// Within a property: from `least` to `most` of `pieces`, end to end.
inline std::string any_text(const std::vector<std::string>& pieces, int least, int most) {
  std::string text;
  for (int count = any_between(least, most); count > 0; --count) text += any_of(pieces);
  return text;
}

inline std::string any_digits(int least, int most) {
  return any_text({"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}, least, most);
}

}  // namespace assay::test
