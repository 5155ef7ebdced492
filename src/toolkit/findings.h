#pragma once

#include <functional>
#include <string>

namespace assay::toolkit {

// What `assay doctor` finds. It prints each finding as it comes, and counts those that need fixing.
class Findings {
 public:
  // Prints a heading, unless the last heading was the same.
  void section(const std::string& title);

  void ok(std::string_view text);
  void note(std::string_view text);
  void warn(std::string_view text);
  void fix(std::string_view text);

  // `check` returns what it found, or throws an Error that says what to fix.
  void run(const std::function<std::string()>& check);
  // Reports `subject` as sound unless `check` throws an Error.
  void check(const std::string& subject, const std::function<void()>& check);

  int fixes() const { return fixes_; }
  std::string verdict() const;

 private:
  std::string section_;
  int fixes_ = 0;
  int warnings_ = 0;
};

}  // namespace assay::toolkit
