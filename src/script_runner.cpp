// The program that assay starts to run a Cube project's JavaScript and Jinja. It reads one request
// from descriptor 0, and writes one reply to descriptor 1: cube-runtime/src/protocol.ts has both.
// It can open none of the project's files, so those come with the request.
#include <JavaScriptCore/JavaScript.h>
#include <unistd.h>

#include <array>
#include <string>
#include <thread>

#include "features/semantic/project/script_limits.h"
#include "query/engine/embedded/confinement.h"

// The build links these in.
extern "C" {
extern const char assay_cube_runtime_js[];
extern char assay_minijinja_wasm[];
extern const std::size_t assay_minijinja_wasm_size;
}

namespace assay {
namespace {

// A sanitizer's last check needs calls that the confinement denies, so this does not return.
[[noreturn]] void finish(std::string_view reply) {
  write_all(STDOUT_FILENO, reply, "the reply");
  _exit(0);
}

// The engine reserves gigabytes that it never uses, so the kernel's limits cannot be tight.
[[noreturn]] void watch_memory() {
  const auto page = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  while (true) {
    const std::string pages = read_file("/proc/self/statm");
    if (std::stoull(pages.substr(pages.find(' '))) * page > semantic::project::kScriptMemoryBytes)
      finish(R"({"stopped": "memory"})");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

// The process is too short-lived to release what it makes.
JSStringRef string_of(const char* text) {
  return JSStringCreateWithUTF8CString(text);
}

JSValueRef evaluate_script(JSContextRef context, JSObjectRef /*function*/, JSObjectRef /*self*/,
                           std::size_t count, const JSValueRef* given, JSValueRef* exception) {
  if (count != 2) return JSValueMakeUndefined(context);
  return JSEvaluateScript(context, JSValueToStringCopy(context, given[0], nullptr), nullptr,
                          JSValueToStringCopy(context, given[1], nullptr), 1, exception);
}

JSValueRef reply(JSContextRef context, JSObjectRef /*function*/, JSObjectRef /*self*/,
                 std::size_t count, const JSValueRef* given, JSValueRef* /*exception*/) {
  if (count != 1) return JSValueMakeUndefined(context);
  JSStringRef text = JSValueToStringCopy(context, given[0], nullptr);
  std::string bytes(JSStringGetMaximumUTF8CStringSize(text), '\0');
  bytes.resize(JSStringGetUTF8CString(text, bytes.data(), bytes.size()) - 1);
  finish(bytes);
}

[[noreturn]] void run() {
  const std::string request = read_all(STDIN_FILENO, "the request");
  engine::embedded::confine({});
  std::thread(watch_memory).detach();

  JSGlobalContextRef context = JSGlobalContextCreate(nullptr);
  JSObjectRef global = JSContextGetGlobalObject(context);
  for (const auto& [name, function] :
       {std::pair("evaluateScript", &evaluate_script), std::pair("reply", &reply)}) {
    JSObjectSetProperty(context, global, string_of(name),
                        JSObjectMakeFunctionWithCallback(context, nullptr, function),
                        kJSPropertyAttributeReadOnly, nullptr);
  }
  JSEvaluateScript(context, string_of(assay_cube_runtime_js), nullptr, nullptr, 1, nullptr);
  const std::array<JSValueRef, 2> arguments = {
      JSValueMakeString(context, string_of(request.c_str())),
      JSObjectMakeArrayBufferWithBytesNoCopy(context, assay_minijinja_wasm,
                                             assay_minijinja_wasm_size, nullptr, nullptr, nullptr)};
  JSValueRef answer = JSObjectGetProperty(context, global, string_of("answer"), nullptr);
  // This returns once no promise can be settled any more.
  JSObjectCallAsFunction(context, JSValueToObject(context, answer, nullptr), nullptr,
                         arguments.size(), arguments.data(), nullptr);
  finish(R"({"stopped": "waiting"})");
}

}  // namespace
}  // namespace assay

// NOLINTNEXTLINE(bugprone-exception-escape): assay reports any crash.
int main() {
  assay::run();
}
