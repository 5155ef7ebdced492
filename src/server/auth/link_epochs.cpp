#include "server/auth/link_epochs.h"

namespace assay::auth {

std::int64_t link_epoch(store::Store& store, std::string_view subject) {
  const auto found = store.run("SELECT epoch FROM link_epochs WHERE subject = $1", {subject});
  return found.empty() ? 0 : found.front().integer(0);
}

void end_links(store::Store& store, std::string_view subject) {
  store.run_durably(
      "INSERT INTO link_epochs (subject, epoch) VALUES ($1, 1) ON CONFLICT (subject) DO UPDATE SET "
      "epoch = link_epochs.epoch + 1",
      {subject});
}

}  // namespace assay::auth
