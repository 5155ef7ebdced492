// `clickhouse local` out of chDB's library. Told to listen, it is a real server for the tests.
//
// usage: clickhouse_server LIBRARY [ARGUMENT...]

#include <dlfcn.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace {

struct Result;

template <typename Function>
Function* symbol(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

int fail(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return fail("usage: clickhouse_server LIBRARY [ARGUMENT...]");

  // The second look catches a parent that ended before the signal was asked for.
  const pid_t parent = getppid();
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) {
    return fail("Cannot tie this process to its parent.");
  }

  void* library = dlopen(argv[1], RTLD_NOW);
  if (library == nullptr) return fail(dlerror());
  auto* const run = symbol<Result*(int, char**)>(library, "chdb_query_cmdline");
  auto* const error_of = symbol<const char*(Result*)>(library, "chdb_result_error");
  if (run == nullptr || error_of == nullptr) return fail("The library is not chDB.");

  // The library's path stands where ClickHouse expects the program's name.
  Result* result = run(argc - 1, argv + 1);
  const char* error = result == nullptr ? "chDB gave no result." : error_of(result);
  return error == nullptr ? 0 : fail(error);
}
