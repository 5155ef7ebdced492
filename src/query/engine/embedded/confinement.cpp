#include "query/engine/embedded/confinement.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/landlock.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>

#include <sys/socket.h>
#include "base/error.h"

namespace assay::engine::embedded {
namespace {

// Debian 12's header stops at ABI 2. These follow the kernel's include/uapi/linux/landlock.h.
struct Ruleset {
  std::uint64_t files = 0;
  std::uint64_t network = 0;  // From ABI 4
  std::uint64_t scopes = 0;   // From ABI 6
};
struct PortRule {
  std::uint64_t rights = 0;
  std::uint64_t port = 0;
};
constexpr int kPortRule = 2;
constexpr std::uint64_t kConnect = 2;
constexpr std::uint64_t kTruncate = 1U << 14U;  // From ABI 3
constexpr std::uint64_t kFirstAbiRights = (1U << 13U) - 1;
constexpr std::uint64_t kBindAndConnect = 3;
constexpr std::uint64_t kAbstractSocketsAndSignals = 3;

constexpr std::uint64_t kRead = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr std::uint64_t kFileRights =
    LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;
constexpr std::uint64_t kNeverGranted =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK;

// What the loader needs, and what ClickHouse sizes itself by. Without its threads' statistics it
// works too, but throws and catches an exception at several points of every query.
constexpr auto kSystemPaths = std::to_array<const char*>({"/usr/lib/x86_64-linux-gnu",
                                                          "/lib/x86_64-linux-gnu",
                                                          "/usr/lib64",
                                                          "/lib64",
                                                          "/etc/ld.so.cache",
                                                          "/usr/share/zoneinfo",
                                                          "/dev/urandom",
                                                          "/sys/devices/system/cpu",
                                                          "/sys/devices/system/node",
                                                          "/sys/fs/cgroup",
                                                          "/sys/kernel/mm",
                                                          "/proc/cpuinfo",
                                                          "/proc/meminfo",
                                                          "/proc/stat",
                                                          "/proc/sys/vm",
                                                          "/proc/self/cgroup",
                                                          "/proc/self/maps",
                                                          "/proc/self/stat",
                                                          "/proc/self/statm",
                                                          "/proc/self/status",
                                                          "/proc/self/task"});

// For looking up a host, and trusting its certificate.
constexpr auto kNetworkPaths = std::to_array<const char*>(
    {"/etc/resolv.conf", "/etc/hosts", "/etc/host.conf", "/etc/nsswitch.conf", "/etc/gai.conf",
     "/etc/ssl/certs", "/usr/share/ca-certificates", "/usr/local/share/ca-certificates",
     "/etc/pki/tls/certs", "/etc/pki/ca-trust"});

// A name that this libseccomp does not know is skipped.
constexpr auto kDeniedCalls = std::to_array<const char*>(
    {"socketpair", "bind", "listen", "accept", "accept4",
     // Other programs
     "execve", "execveat", "fork", "vfork", "ptrace", "process_vm_readv", "process_vm_writev",
     "pidfd_open", "pidfd_getfd", "pidfd_send_signal", "tkill", "kcmp", "shmget", "shmat", "msgget",
     "semget", "mq_open",
     // Changes to files that Landlock does not see
     "truncate", "chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "fchown", "lchown",
     "fchownat", "setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr",
     "fremovexattr", "open_by_handle_at",
     // The kernel itself
     "io_uring_setup", "bpf", "perf_event_open", "userfaultfd", "keyctl", "add_key", "request_key",
     "mount", "umount2", "pivot_root", "chroot", "unshare", "setns", "init_module", "finit_module",
     "delete_module", "kexec_load", "kexec_file_load", "reboot", "swapon", "swapoff",
     "settimeofday", "clock_settime", "sethostname", "setdomainname", "iopl", "ioperm"});

void allow(const Descriptor& ruleset, const fs::path& path, std::uint64_t rights) {
  // A path that is gone needs no rule.
  const Descriptor target(open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat status{};
  if (!target || fstat(target.get(), &status) != 0) return;
  const landlock_path_beneath_attr rule{
      .allowed_access = S_ISDIR(status.st_mode) ? rights : rights & kFileRights,
      .parent_fd = target.get()};
  if (syscall(SYS_landlock_add_rule, ruleset.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0) {
    throw system_failure("let the engine read " + path.string());
  }
}

void allow_network(const Descriptor& ruleset, std::span<const std::uint16_t> ports, int abi) {
  for (const char* path : kNetworkPaths) allow(ruleset, path, kRead);
  for (const std::uint16_t port : abi >= 4 ? ports : ports.first(0)) {
    const PortRule rule{kConnect, port};
    if (syscall(SYS_landlock_add_rule, ruleset.get(), kPortRule, &rule, 0) != 0)
      throw system_failure("let the engine connect");
  }
}

int confine_files(const Grants& grants) {
  const auto abi = static_cast<int>(
      syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION));
  if (abi < 1) return 0;
  Ruleset handled{.files = kFirstAbiRights};
  if (abi >= 2) handled.files |= LANDLOCK_ACCESS_FS_REFER;
  if (abi >= 3) handled.files |= kTruncate;
  if (abi >= 4) handled.network = kBindAndConnect;
  if (abi >= 6) handled.scopes = kAbstractSocketsAndSignals;
  const Descriptor ruleset(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0)));
  if (!ruleset) throw system_failure("set up Landlock");

  for (const char* path : kSystemPaths) allow(ruleset, path, kRead);
  for (const fs::path& path : grants.readable) allow(ruleset, path, kRead);
  allow(ruleset, "/dev/null", handled.files & kFileRights);
  for (const fs::path& path : grants.writable) allow(ruleset, path, handled.files & ~kNeverGranted);
  if (!grants.ports.empty()) allow_network(ruleset, grants.ports, abi);
  if (syscall(SYS_landlock_restrict_self, ruleset.get(), 0) != 0) {
    throw system_failure("turn on Landlock");
  }
  return abi;
}

bool confine_calls(bool may_connect) {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                      seccomp_release);
  if (!filter) return false;
  bool is_whole = true;
  const auto deny = [&](const char* name, int error, std::initializer_list<scmp_arg_cmp> when) {
    const int call = seccomp_syscall_resolve_name(name);
    if (call == __NR_SCMP_ERROR) return;
    is_whole = seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(error), call,
                                      static_cast<unsigned>(when.size()), when.begin()) == 0 &&
               is_whole;
  };
  for (const char* name : kDeniedCalls) deny(name, EPERM, {});
  // A MergeTree stamps its parts, and fails if it may not. These succeed, and do nothing.
  for (const char* name : {"utime", "utimes", "futimesat", "utimensat"}) deny(name, 0, {});
  if (may_connect) {
    deny("socket", EPERM, {{0, SCMP_CMP_LT, AF_INET, 0}});
    deny("socket", EPERM, {{0, SCMP_CMP_GT, AF_INET6, 0}});
  } else {
    for (const char* name : {"socket", "connect"}) deny(name, EPERM, {});
  }
  const auto self = static_cast<scmp_datum_t>(getpid());
  for (const char* name : {"kill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"}) {
    deny(name, EPERM, {{0, SCMP_CMP_NE, self, 0}});
  }
  // Threads only. A filter cannot see clone3's flags; told that it is missing, glibc uses clone.
  deny("clone", EPERM, {{0, SCMP_CMP_MASKED_EQ, CLONE_THREAD, 0}});
  deny("clone3", ENOSYS, {});
  deny("ioctl", EPERM, {{1, SCMP_CMP_MASKED_EQ, 0xFFFFFFFFU, TIOCSTI}});
  return is_whole && seccomp_load(filter.get()) == 0;
}

}  // namespace

std::string Confinement::describe() const {
  return fmt::format(
      "{}; {}",
      landlock_abi > 0 ? fmt::format("Landlock (ABI {}) limits it to the data files", landlock_abi)
                       : "NO Landlock, so only the guard keeps it from other files",
      has_seccomp ? "seccomp denies it sockets and other programs"
                  : "NO seccomp, so only the guard keeps it off the network");
}

std::string Confinement::encode() const {
  return {static_cast<char>(landlock_abi), static_cast<char>(has_seccomp)};
}

Confinement Confinement::decode(std::string_view payload) {
  return {static_cast<unsigned char>(payload.at(0)), payload.at(1) != 0};
}

Confinement confine(const Grants& grants) {
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) throw system_failure("give up privileges");
  const int abi = confine_files(grants);
  return {abi, confine_calls(!grants.ports.empty())};
}

}  // namespace assay::engine::embedded
