#include "toolkit/services.h"

#include "platform/store/local_store.h"
#include "query/sources/sources.h"

namespace assay::toolkit {

bool has_store(const Settings& settings) {
  return !settings.state_url.empty() || store::has_local_store(settings.home);
}

warehouse::Copier copier_for(const Settings& settings, double gibibytes) {
  return {sources::engine_launch(settings.sources),
          static_cast<std::uint64_t>(gibibytes * sources::kGibibyte)};
}

}  // namespace assay::toolkit
