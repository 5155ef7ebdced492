#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "support/temporary_folder.h"

namespace assay::test {

// Debian's PostgreSQL, on a socket in a folder of its own. Its texts sort as in English.
class PostgresServer {
 public:
  PostgresServer() {
    run(R"sh("$1/initdb" -D data -U admin --no-sync --locale=C.UTF-8 --locale-provider=icu --icu-locale=en &&
        "$1/pg_ctl" -D data -l log -o "-c listen_addresses= -c fsync=off -k $PWD" start)sh");
  }
  PostgresServer(const PostgresServer&) = delete;
  PostgresServer& operator=(const PostgresServer&) = delete;
  ~PostgresServer() { run(R"sh("$1/pg_ctl" -D data -m immediate stop)sh"); }

  const std::string& address() const { return address_; }

 private:
  // A failure shows when the tests cannot connect. PostgreSQL refuses to run as root.
  void run(std::string script) const {
    std::string launch = R"sh(cd "$1" && if [ "$(id -u)" = 0 ]; then
        chown postgres . && as="setpriv --reuid=postgres --regid=postgres --clear-groups"; fi
        $as sh -c "$0" sh /usr/lib/postgresql/15/bin >/dev/null)sh";
    std::string shell = "sh";
    std::string flag = "-c";
    std::string folder = folder_.path();
    const std::array<char*, 6> words = {shell.data(), flag.data(), launch.data(), script.data(),
                                        folder.data()};
    pid_t child = 0;
    if (posix_spawnp(&child, "sh", nullptr, nullptr, words.data(), environ) == 0)
      waitpid(child, nullptr, 0);
  }

  TemporaryFolder folder_;
  std::string address_ = "user=admin dbname=postgres host=" + folder_.path().string();
};

}  // namespace assay::test
