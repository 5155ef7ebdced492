#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "platform/store/local_store.h"
#include "support/expect.h"
#include "support/temporary_folder.h"

namespace assay::store {

inline constexpr auto kSteps = std::to_array<std::string_view>({
    "CREATE TABLE t (n BIGINT NOT NULL); INSERT INTO t VALUES (1)",
    "ALTER TABLE t ADD COLUMN s TEXT NOT NULL DEFAULT 'old'",
    "INSERT INTO t VALUES (2, 'half done'); NOT SQL",
});

inline pid_t in_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    work();
  } catch (const Error&) {
    _exit(1);
  }
  _exit(0);
}

inline int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

struct StoreTest : testing::Test {
  virtual std::unique_ptr<Store> open_with(std::span<const std::string_view> known) const {
    return make_local_store(home, known);
  }
  std::unique_ptr<Store> open(std::size_t steps) const {
    return open_with(std::span(kSteps).first(steps));
  }
  std::int64_t count() const { return open(2)->run("SELECT count(*) FROM t", {})[0].integer(0); }

  void write_and_die() const {
    const int status = status_of(in_child([&] {
      const auto store = open(2);
      store->run("INSERT INTO t VALUES (2, 'new')", {});
      store->put_blob("k/a", "bytes");
      kill(getpid(), SIGKILL);
    }));
    ASSERT_TRUE(WIFSIGNALED(status));
  }

  test::TemporaryFolder folder;
  fs::path home = folder.path() / "home";
};

}  // namespace assay::store
