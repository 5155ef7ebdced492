#include "features/semantic/project/scripts.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/config/layer.h"
#include "base/hash.h"
#include "base/limited_process.h"
#include "base/program.h"
#include "base/text.h"
#include "base/time.h"
#include "features/semantic/project/files.h"
#include "features/semantic/project/script_limits.h"

namespace assay::semantic::project {
namespace {

constexpr int kMaxRounds = 32;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
// A sanitizer reserves terabytes.
constexpr std::uint64_t kAddressBytes = std::numeric_limits<std::uint64_t>::max();
#else
// The engine reserves 4 GiB as it starts. The runner holds itself to the limit on what it uses.
constexpr std::uint64_t kAddressBytes = (std::uint64_t{5} << 30U) + kScriptMemoryBytes;
#endif

Error stopped(const std::string& cause) {
  return {ErrorCode::kUnavailable, cause};
}

std::string ask_runner(const std::string& request, int seconds, const CallContext& context) {
  const Descriptor input(memfd_create("request", MFD_CLOEXEC));
  write_all(input.get(), request, "a script's request");
  lseek(input.get(), 0, SEEK_SET);
  ProcessOutcome outcome = run_limited(
      {.command = {program_path().parent_path() / "lib/assay-script-runner"},
       // No machine code is made at run time, and no more addresses are reserved than it must.
       .environment = {"JSC_useJIT=false", "JSC_useWasmFastMemory=false", "GIGACAGE_ENABLED=0",
                       "Malloc=1", fmt::format("JSC_forceRAMSize={}", kScriptMemoryBytes),
                       "TZ=UTC"},
       .descriptors = {input.get(), -1, -1}},
      {seconds, kAddressBytes, kScriptOutputBytes}, context);
  switch (outcome.end) {
    case ProcessEnd::kSucceeded: return std::move(outcome.output);
    case ProcessEnd::kTooSlow: throw stopped(fmt::format("it ran for more than {} s", seconds));
    case ProcessEnd::kTooMuchOutput:
      throw stopped("it made more than " + readable_size(kScriptOutputBytes));
    case ProcessEnd::kFailed: break;
  }
  throw stopped(fmt::format("it crashed, or ran for more than {} s", seconds));
}

}  // namespace

// As in Cube, the server's variables come before those of the project's .env.
Scripts::Scripts(watched_files::LoadPass& pass, const Settings& settings)
    : folders_(project_folders(settings.paths)) {
  const auto add = [&](const config::Layer& layer, bool is_projects) {
    for (const auto& [name, value] : layer.values) {
      const bool is_shown = is_projects ? !name.starts_with("ASSAY_")
                                        : name.starts_with("CUBE") || name == "NODE_ENV";
      if (is_shown || is_among(settings.variables, name)) {
        variables_.emplace(name, std::get<std::string>(value));
      } else {
        withheld_.emplace_back(name);
      }
    }
  };
  add(config::environment_layer(environ), /*is_projects=*/false);
  for (const fs::path& folder : folders_) {
    std::error_code ignored;
    // Python's virtual environments are often folders of that name.
    if (!fs::is_directory(folder / ".env", ignored) && text_at(pass, folder / ".env"))
      add(config::dotenv_layer(folder / ".env"), /*is_projects=*/true);
  }
}

std::string Scripts::variable(std::string_view name) const {
  return std::string(json::text_of(json::member(variables_, name)));
}

std::string Scripts::digest() const {
  return sha256(json::write(files_));
}

bool Scripts::may_require(const fs::path& file) const {
  std::error_code ignored;
  // A link must not lead out of the project.
  const fs::path target = fs::weakly_canonical(file, ignored);
  const auto is_in = [&](const fs::path& folder) {
    const fs::path real = fs::weakly_canonical(folder, ignored);
    return real.has_relative_path() && is_within(target, real);
  };
  return file == full_path(file) && std::ranges::any_of(folders_, is_in) &&
         is_one_of(file.extension().string(), {".js", ".cjs", ".mjs", ".json"});
}

json::Record Scripts::load(const json::Object& request, watched_files::LoadPass& pass,
                           const CallContext& context) {
  for (int round = 0; round < kMaxRounds; ++round) {
    json::Record reply = run(request, kLoadSeconds, context);
    if (reply.list("needs").empty()) return reply;
    for (const std::string& file : reply.texts("needs")) {
      const auto text = may_require(file) ? text_at(pass, file) : std::nullopt;
      files_[file] = text ? json::Value(*text) : json::Value();
    }
  }
  throw stopped(fmt::format("it requires more than {} files from outside the model", kMaxRounds));
}

json::Record Scripts::run(json::Object request, int seconds, const CallContext& context) const {
  request.insert({{"files", files_},
                  {"variables", variables_},
                  {"withheld", withheld_},
                  {"securityContext", json::Object()},
                  {"now", unix_milliseconds()}});
  json::Record reply = json::Record::parse(ask_runner(json::write(request), seconds, context));
  if (reply.text("stopped") == "memory")
    throw stopped("it used more than " + readable_size(kScriptMemoryBytes) + " of memory");
  if (reply.text("stopped") == "waiting") throw stopped("it waits for a promise that never ends");
  return reply;
}

Error fault_in(const json::Value& fault) {
  const json::Record told(fault);
  return Place{told.text("file"), static_cast<std::size_t>(told.integer("line"))}.fault(
      abbreviate(told.text("message"), 500));
}

}  // namespace assay::semantic::project
