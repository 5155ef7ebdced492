#include "toolkit/findings.h"

#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "base/terminal.h"

namespace assay::toolkit {
namespace {

void print(std::string_view mark, std::string_view text) {
  fmt::print("  {:6}{}\n", mark, printable(text));
}

}  // namespace

void Findings::section(const std::string& title) {
  if (std::exchange(section_, title) != title) fmt::print("\n{}\n", printable(title));
}

void Findings::ok(std::string_view text) {
  print("ok", text);
}

void Findings::note(std::string_view text) {
  print("note", text);
}

void Findings::warn(std::string_view text) {
  print("WARN", text);
  ++warnings_;
}

void Findings::fix(std::string_view text) {
  print("FIX", text);
  ++fixes_;
}

void Findings::run(const std::function<std::string()>& check) {
  try {
    ok(check());
  } catch (const Error& error) {
    fix(fmt::format("{} {}", error.what(),
                    error.hint().find("doctor") == std::string::npos ? error.hint() : ""));
  }
}

void Findings::check(const std::string& subject, const std::function<void()>& check) {
  try {
    check();
    ok(subject);
  } catch (const Error& error) {
    fix(subject + ": " + error.with_hint());
  }
}

std::string Findings::verdict() const {
  if (fixes_ > 0) return fmt::format("To fix: {}.", fixes_);
  return warnings_ == 0 ? "Nothing to fix."
                        : fmt::format("It works. Warnings to read: {}.", warnings_);
}

}  // namespace assay::toolkit
