#include "app/server_process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/program.h"
#include "server/mcp/rpc.h"

namespace assay::app {

ServerProcess::ServerProcess(std::vector<std::string> command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw system_failure("make a channel to the server");
  socket_ = Descriptor(ends[0]);
  Descriptor theirs(ends[1]);

  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO})
    posix_spawn_file_actions_adddup2(&actions, theirs.get(), standard);
  const int error = posix_spawn(&process_, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  theirs = {};
  errno = error;
  if (error != 0) throw system_failure("start " + command[0]);

  request("initialize",
          {{"protocolVersion", mcp::kNewestHandshakeRevision},
           {"capabilities", json::Object()},
           {"clientInfo", json::Object{{"name", "assay demo"}, {"version", program_version()}}}});
  write_all(socket_.get(), mcp::write_notification("notifications/initialized", {}) + '\n',
            "to the server");
}

ServerProcess::~ServerProcess() {
  shutdown(socket_.get(), SHUT_WR);
  waitpid(process_, nullptr, 0);
}

json::Object ServerProcess::call(std::string_view tool, json::Object arguments) {
  const json::Value result =
      request("tools/call", {{"name", tool}, {"arguments", std::move(arguments)}});
  return json::parse(json::text_of(result.at("content").at(0).at("text"))).as_object();
}

json::Value ServerProcess::request(std::string_view method, json::Object params) {
  const json::Object message = {
      {"jsonrpc", "2.0"}, {"id", ++last_id_}, {"method", method}, {"params", std::move(params)}};
  write_all(socket_.get(), json::write(message) + '\n', "to the server");
  const json::Value response = json::parse(read_line());
  if (json::member(response, "result").is_null())
    throw Error(ErrorCode::kUnavailable, "The server answered " + json::write(response));
  return response.at("result");
}

std::string ServerProcess::read_line() {
  std::array<char, 4096> buffer{};
  while (unread_.find('\n') == std::string::npos) {
    const ssize_t size = read(socket_.get(), buffer.data(), buffer.size());
    if (size <= 0) throw Error(ErrorCode::kUnavailable, "The server ended without an answer.");
    unread_.append(buffer.data(), size);
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

}  // namespace assay::app
