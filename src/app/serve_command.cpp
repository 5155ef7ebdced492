#include <malloc.h>
#include <unistd.h>

#include "app/commands.h"
#include "app/runtime.h"
#include "base/log.h"
#include "base/signals.h"
#include "server/mcp/stdio.h"

namespace assay::app {

int serve(const Configuration& configuration) {
  // Otherwise each large reply's buffers go back to the kernel, and are faulted in again.
  constexpr int kKeptBytes = 4 << 20;
  mallopt(M_MMAP_THRESHOLD, kKeptBytes / 4);
  mallopt(M_TRIM_THRESHOLD, kKeptBytes);
  if (configuration.settings().serves_http()) return serve_http(configuration);
  // One client's calls pass from thread to thread, and each arena would keep a call's worth.
  mallopt(M_ARENA_MAX, 1);
  // Before any thread starts, since one that has yet to run would die of a signal.
  catch_ending_signals();
  Runtime runtime(configuration);
  if (isatty(STDIN_FILENO) != 0) {
    log::info(
        "Waiting for an MCP client on standard input. `assay connect HOST` prints a host's set-up, "
        "and `assay --help` the other commands.");
  }
  const toolkit::Scheduler scheduler = runtime.start();
  mcp::serve_stdio(runtime.server(), Caller::local(configuration.settings().serving.owner));
  return 0;
}

}  // namespace assay::app
