#include "query/warehouse/outage.h"

#include <thread>

#include "base/error.h"

namespace assay::warehouse {
namespace {

constexpr std::chrono::milliseconds kPause(100);
// A write that fails this often while the store is up has another fault, such as a full disk.
constexpr int kTries = 3;

bool succeeds(const std::function<void()>& write) {
  try {
    write();
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnavailable) throw;
    return false;
  }
}

}  // namespace

void outlast_outage(store::Store& store, const CallContext& context,
                    const std::function<void()>& write) {
  for (int tries = 1; tries < kTries; ++tries) {
    if (succeeds(write)) return;
    while (!succeeds([&] { store.run("DELETE FROM jobs WHERE id = ''", {}); })) {
      tries = 0;
      context.check();
      std::this_thread::sleep_for(kPause);
    }
  }
  write();
}

}  // namespace assay::warehouse
