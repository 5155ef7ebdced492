#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string_view>

#include "base/error.h"

// Predicates for EXPECT_TRUE that explain themselves when they fail.
namespace assay::test {

inline testing::AssertionResult mentions(std::string_view text, std::string_view part) {
  const bool found = text.find(part) != std::string_view::npos;
  return testing::AssertionResult(found)
         << '"' << text << (found ? "\" mentions \"" : "\" does not mention \"") << part << '"';
}

// Whether `action` throws an Error with this code, and with `part` in its message or its hint.
inline testing::AssertionResult fails_with(ErrorCode code, std::string_view part,
                                           const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() == code) return mentions(error.what() + (" " + error.hint()), part);
    return testing::AssertionFailure() << "threw " << code_name(error.code()) << " and not "
                                       << code_name(code) << ": " << error.what();
  }
  return testing::AssertionFailure() << "threw nothing";
}

}  // namespace assay::test

// EXPECT_ERROR(kNotFound, "no table", warehouse.describe("x"));
#define EXPECT_ERROR(code, part, ...) \
  EXPECT_TRUE(                        \
      ::assay::test::fails_with(::assay::ErrorCode::code, part, [&] { (void)(__VA_ARGS__); }))
