#include "features/semantic/faults.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"

namespace assay::semantic {
namespace {

constexpr std::size_t kMaxTold = 25;

std::string message_of(const std::vector<std::string>& faults) {
  if (faults.size() == 1) return faults.front();
  return fmt::format("The query has {} faults.\n- {}", faults.size(), join(faults, "\n- "));
}

}  // namespace

Rejection::Rejection(ErrorCode code, std::vector<std::string> faults, std::string reason)
    : Error(code, (reason.empty() ? "" : reason + ": ") + message_of(faults),
            "Nothing was run. search_model and get_metric_details say what can be asked."),
      faults_(std::move(faults)),
      reason_(std::move(reason)) {}

void Faults::add(const std::string& fault, ErrorCode code) {
  if (faults_.empty()) code_ = code;
  if (contains(faults_, fault)) return;
  if (faults_.size() < kMaxTold) {
    faults_.push_back(abbreviate(fault, 1200));
  } else {
    ++untold_;
  }
}

void Faults::add_unknown(std::string_view kind, std::string_view name,
                         std::span<const std::string> choices) {
  const std::string shown = abbreviate(name, 200);
  add(std::string(trim(fmt::format("There is no {} {}. {}", kind, shown,
                                   faults_.size() < kMaxTold ? nearest_hint(shown, choices) : ""))),
      ErrorCode::kNotFound);
}

void Faults::give_reason(std::string_view reason) {
  if (reason_.empty()) reason_ = reason;
}

void Faults::check() const {
  if (faults_.empty()) return;
  std::vector<std::string> told = faults_;
  if (untold_ > 0) told.push_back(fmt::format("{} more are not shown.", untold_));
  throw Rejection(code_, std::move(told), reason_);
}

void Faults::reject(const std::string& fault, ErrorCode code) {
  add(fault, code);
  throw Rejection(code_, faults_, reason_);
}

}  // namespace assay::semantic
