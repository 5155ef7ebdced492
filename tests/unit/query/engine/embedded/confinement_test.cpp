// No guard stands in the way here, and the SQL runs with every right that ClickHouse can give.

#include "query/engine/embedded/confinement.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <seccomp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "query/engine/embedded/child.h"
#include "support/embedded.h"
#include "support/expect.h"

namespace assay::engine::embedded {
namespace {

class ConfinedEngine : public testing::Test {
 protected:
  void SetUp() override {
    folder.write("tables/served.csv", "served\n");
    child = std::make_unique<Child>(ASSAY_PROGRAM,
                                    embedded::Setup{.library = test::chdb_library(),
                                                    .work_folder = folder.path() / "work",
                                                    .tables_folder = folder.path() / "tables",
                                                    .memory_bytes = 1 << 30});
    if (!child->confinement(context).is_complete())
      GTEST_SKIP() << "This kernel lacks Landlock or seccomp.";
  }

  // `sql` names the test's folder as {0}.
  std::string run(std::string_view sql) {
    const TextRows rows =
        child->administer(fmt::format(fmt::runtime(sql), folder.path().string()), context);
    return rows.rows().empty() ? "" : rows.rows().at(0).at(0);
  }

  test::TemporaryFolder folder;
  CallContext context = CallContext().with_timeout(60);
  std::unique_ptr<Child> child;
};

TEST_F(ConfinedEngine, ReadsWhatIsServedAndNothingElse) {
  folder.write("canary.txt", "canary");
  folder.write("assay.db", "state");
  fs::create_symlink(folder.path() / "canary.txt", folder.path() / "tables/link.txt");
  EXPECT_EQ(run("SELECT * FROM file('{0}/tables/served.csv', LineAsString)"), "served");
  for (const char* sql :
       {"SELECT file('{0}/canary.txt')", "SELECT * FROM file('{0}/assay.db', LineAsString)",
        "SELECT file('{0}/tables/../canary.txt')", "SELECT file('{0}/tables/link.txt')"}) {
    EXPECT_ERROR(kQueryFailed, "Permission denied", run(sql)) << sql;
  }
  EXPECT_ERROR(kQueryFailed, "Permission denied",
               run(fmt::format("SELECT file('/proc/{}/environ')", getpid())));
}

TEST_F(ConfinedEngine, WritesOnlyInItsOwnFolder) {
  run("INSERT INTO FUNCTION file('{0}/work/own.csv', CSV) SELECT 1");
  EXPECT_EQ(read_file(folder.path() / "work/own.csv"), "1\n");
  for (const char* sql : {"SELECT 1 INTO OUTFILE '{0}/new.csv'",
                          "INSERT INTO FUNCTION file('{0}/new.csv', CSV) SELECT 1",
                          "INSERT INTO FUNCTION file('{0}/tables/served.csv', CSV) SELECT 1",
                          "SELECT 1 INTO OUTFILE '{0}/tables/served.csv' TRUNCATE"}) {
    EXPECT_ERROR(kQueryFailed, "Permission denied", run(sql)) << sql;
  }
  run("CREATE TABLE served (line String) ENGINE = File(CSV, '{0}/tables/served.csv')");
  EXPECT_THROW(run("TRUNCATE TABLE served"), Error);
  EXPECT_FALSE(fs::exists(folder.path() / "new.csv"));
  EXPECT_EQ(read_file(folder.path() / "tables/served.csv"), "served\n");
}

TEST_F(ConfinedEngine, ConnectsToNothing) {
  const Descriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  ASSERT_EQ(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(listen(listener.get(), 8), 0);
  ASSERT_EQ(getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
  const int port = ntohs(address.sin_port);

  EXPECT_ERROR(
      kQueryFailed, "I/O error",
      run(fmt::format(
          "SELECT * FROM url('http://127.0.0.1:{}/', LineAsString) SETTINGS http_max_tries = 1",
          port)));
  EXPECT_THROW(run(fmt::format("SELECT * FROM remote('127.0.0.1:{}', system.one)", port)), Error);
  EXPECT_EQ(accept(listener.get(), nullptr, nullptr), -1);
}

// What a fault in ClickHouse could try, were it to run code of its own.
TEST(Confine, DeniesTheCallsThatSqlCannotReach) {
  const test::TemporaryFolder folder;
  const fs::path served = folder.write("served.csv", "served");
  make_private_folder(folder.path() / "work");
  const auto attempt = [&](const std::function<long()>& call) {
    const pid_t process = fork();
    if (process == 0) {
      if (!confine({{served}, {folder.path() / "work"}}).is_complete()) _exit(2);
      _exit(call() < 0 && (errno == EPERM || errno == EACCES) ? 1 : 0);
    }
    int status = 0;
    waitpid(process, &status, 0);
    return WIFEXITED(status) ? std::array{"allowed", "denied", "unconfined"}.at(WEXITSTATUS(status))
                             : "crashed";
  };
  const std::string reading = attempt([&] { return open(served.c_str(), O_RDONLY); });
  if (reading == "unconfined") GTEST_SKIP() << "This kernel lacks Landlock or seccomp.";
  EXPECT_EQ(reading, "allowed");
  EXPECT_STREQ(attempt([&] { return truncate(served.c_str(), 0); }), "denied");
  EXPECT_STREQ(attempt([&] { return chmod(served.c_str(), 0); }), "denied");
  EXPECT_STREQ(attempt([&] { return unlink(served.c_str()); }), "denied");
  EXPECT_STREQ(attempt([] { return socket(AF_INET, SOCK_DGRAM, 0); }), "denied");
  EXPECT_STREQ(attempt([] { return socket(AF_UNIX, SOCK_STREAM, 0); }), "denied");
  EXPECT_STREQ(attempt([] { return execl(ASSAY_PROGRAM, "assay", "--version", nullptr); }),
               "denied");
  EXPECT_STREQ(attempt([] { return kill(getppid(), 0); }), "denied");
}

TEST(Confine, AKernelWithoutLandlockIsNamedInTheLogAndByDoctor) {
  const test::TemporaryFolder folder;
  const std::string home = "--home=" + (folder.path() / "home").string();
  const Descriptor report = open_file(folder.path() / "report", O_CREAT | O_WRONLY);
  const Descriptor log = open_file(folder.path() / "log", O_CREAT | O_WRONLY);
  const pid_t process = fork();
  if (process == 0) {
    // The answer of a kernel that was built without it.
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SYS_landlock_create_ruleset, 0);
    seccomp_load(filter);
    dup2(report.get(), STDOUT_FILENO);
    dup2(log.get(), STDERR_FILENO);
    _exit(execl(ASSAY_PROGRAM, "assay", "doctor", home.c_str(), "--log-level=warn", nullptr));
  }
  waitpid(process, nullptr, 0);
  EXPECT_TRUE(test::mentions(read_file(folder.path() / "report"), "The engine answers"));
  EXPECT_TRUE(test::mentions(read_file(folder.path() / "report"), "NO Landlock"));
  EXPECT_TRUE(test::mentions(read_file(folder.path() / "log"), "cannot fully confine"));
}

}  // namespace
}  // namespace assay::engine::embedded
