#include "features/dashboards/capture/chromium.h"

#include <fmt/core.h>
#include <poll.h>
#include <seccomp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <future>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"

namespace assay::dashboards {
namespace {

constexpr std::size_t kMaxMessageBytes = std::size_t{128} << 20U;

// The filter is this thread's alone, and whatever the thread starts inherits it.
std::unique_ptr<Process> start_offline(Process::Options options) {
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                                 seccomp_release);
  for (const scmp_datum_t family : {AF_INET, AF_INET6}) {
    const scmp_arg_cmp is_family{0, SCMP_CMP_EQ, family, 0};
    seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(EACCES), SCMP_SYS(socket), 1, &is_family);
  }
  if (seccomp_load(filter.get()) != 0)
    log::warn("Without seccomp, only Chromium itself keeps a captured page off the network.");
  return std::make_unique<Process>(std::move(options));
}

}  // namespace

fs::path Chromium::find(const fs::path& program) {
  std::vector<fs::path> candidates = {program};
  for (const std::string& folder : program.empty()
                                       ? split(inherited_path().substr(sizeof "PATH"), ':')
                                       : std::vector<std::string>()) {
    for (const char* name : {"chromium", "chromium-browser", "google-chrome"})
      candidates.push_back(fs::path(folder) / name);
  }
  for (const fs::path& each : candidates) {
    if (each.is_absolute() && access(each.c_str(), X_OK) == 0) return each;
  }
  throw Error(ErrorCode::kUnavailable,
              "Captures and PDFs need Chromium, which is not installed on the server.",
              "Install it (apt install chromium), or set ASSAY_CHROMIUM to its program.");
}

Chromium::Chromium(const fs::path& program, fs::path folder, CallContext context)
    : folder_(std::move(folder)), context_(std::move(context)) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw system_failure("start Chromium");
  socket_ = Descriptor(ends[0]);
  Descriptor theirs(ends[1]);
  make_private_folder(folder_);
  Process::Options options{
      {program.string(), "--headless", "--remote-debugging-pipe",
       "--user-data-dir=" + folder_.string(), "--host-resolver-rules=MAP * ~NOTFOUND",
       "--no-first-run", "--disable-background-networking", "--disable-component-update",
       "--disable-extensions", "--disable-gpu", "--disable-dev-shm-usage", "--disable-breakpad",
       "--hide-scrollbars", "--mute-audio", "--no-startup-window"},
      // Its socket's path must be short, and goes away with the folder.
      {inherited_path(), "HOME=" + folder_.string(), "TMPDIR=."},
      {-1, -1, -1, theirs.get(), theirs.get()},
      folder_};
  // Chromium has no sandbox of its own for root.
  if (geteuid() == 0) options.command.emplace_back("--no-sandbox");
  process_ = std::async(std::launch::async, start_offline, std::move(options)).get();
  theirs = Descriptor();
  const json::Record tab = call("Target.createTarget", {{"url", "about:blank"}});
  session_ = call("Target.attachToTarget", {{"targetId", tab["targetId"]}, {"flatten", true}})
                 .text("sessionId");
}

Chromium::~Chromium() {
  process_.reset();
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::int64_t Chromium::post(const char* method, json::Object params) {
  json::Object message = {{"id", ++last_id_}, {"method", method}, {"params", std::move(params)}};
  if (!session_.empty()) message["sessionId"] = session_;
  outgoing_ += json::write(message) + '\0';
  return last_id_;
}

json::Record Chromium::call(const char* method, json::Object params) {
  answer_ = nullptr;
  awaited_ = post(method, std::move(params));
  while (answer_.is_null()) pump();
  if (const json::Value& error = json::member(answer_, "error"); !error.is_null())
    throw Error(ErrorCode::kQueryFailed,
                fmt::format("Chromium failed at {}: {}", method,
                            json::text_of(json::member(error, "message"))));
  return json::Record(std::move(answer_.at("result")));
}

void Chromium::take(std::string_view text) {
  json::Value message;
  try {
    message = json::parse(text);
  } catch (const Error& error) {
    // A page can log half a surrogate pair.
    log::debug(error.what());
    return;
  }
  if (json::member(message, "id") == awaited_)
    answer_ = std::move(message);
  else if (listener_)
    listener_(std::string(json::text_of(json::member(message, "method"))),
              json::Record(json::member(message, "params")));
}

void Chromium::pump() {
  context_.check();
  pollfd waiting{socket_.get(),
                 static_cast<std::int16_t>(POLLIN | (outgoing_.empty() ? 0 : POLLOUT)), 0};
  poll(&waiting, 1, CallContext::kPollInterval.count());
  if (const ssize_t sent =
          send(socket_.get(), outgoing_.data(), outgoing_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      sent > 0)
    outgoing_.erase(0, sent);
  std::array<char, 1 << 16> buffer{};
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count == 0 || (count < 0 && errno == ECONNRESET))
    throw Error(ErrorCode::kUnavailable, "Chromium ended before it was done.",
                "Check that it runs as this account: its sandbox needs user namespaces.");
  if (count < 0) return;
  const std::size_t known = incoming_.size();
  incoming_.append(buffer.data(), count);
  if (incoming_.size() > kMaxMessageBytes)
    throw Error(ErrorCode::kTooLarge,
                "The capture is larger than " + readable_size(kMaxMessageBytes) + ".");
  for (std::size_t end = incoming_.find('\0', known); end != std::string::npos;
       end = incoming_.find('\0')) {
    const std::string text = incoming_.substr(0, end);
    incoming_.erase(0, end + 1);
    take(text);
  }
}

}  // namespace assay::dashboards
