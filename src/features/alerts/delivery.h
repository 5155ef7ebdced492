#pragma once

#include "base/call_context.h"
#include "features/alerts/state.h"

namespace assay::alerts {

struct Delivery {
  enum class Outcome : std::uint8_t {
    kDone,
    kRefused,      // Sending it again would not help.
    kFailed,       // Sending it again may help.
    kUnreachable,  // As kFailed, and the next notice would fare no better now.
  };

  Outcome outcome = Outcome::kDone;
  std::string detail;                    // It holds no part of the URL but the host.
  std::int64_t retry_after_seconds = 0;  // As the webhook asked.
};

// Escapes a value for a notice's text, since Slack reads <...> as a link or a mention.
std::string for_slack(std::string_view text);

// The rule's own message, or a plain one, fit for where it goes.
std::string text_of(const Rule& rule, const Notice& notice);

// Makes one attempt to send a notice. Throws only CANCELLED.
Delivery deliver(const Rule& rule, const Notice& notice, const CallContext& context);

}  // namespace assay::alerts
