#include "query/workbooks/zip_archive.h"

#include <expat.h>
#include <fmt/core.h>
#include <zip.h>

#include <algorithm>
#include <exception>

#include "base/file_input.h"
#include "base/text.h"
#include "query/workbooks/workbook.h"

namespace assay::workbooks {
namespace {

constexpr std::uint64_t kMaxUnpackedBytes = std::uint64_t{2} << 30U;
// Real sheets unpack to some 5 to 50 times their size.
constexpr std::uint64_t kMaxUnpackedRatio = 200;
constexpr std::uint64_t kAnyRatioBytes = std::uint64_t{128} << 20U;
constexpr int kXmlChunkBytes = 1 << 16;

std::string_view local_name(const char* name) {
  const char* end = name;
  for (; *end != '\0'; ++end) {
    if (*end == ':') name = end + 1;
  }
  return {name, end};
}

// -1 if there is no such entry. Some programs on Windows put backslashes in the names.
zip_int64_t index_of(zip* archive, const std::string& entry) {
  return std::max(zip_name_locate(archive, entry.c_str(), ZIP_FL_NOCASE),
                  zip_name_locate(archive, replace_all(entry, "/", "\\").c_str(), ZIP_FL_NOCASE));
}

// Keeps exceptions out of Expat, which is C.
struct XmlParse {
  XML_Parser parser;
  XmlHandler& handler;
  std::exception_ptr failure;

  template <class Call>
  static void deliver(void* data, const Call& call) {
    auto& parse = *static_cast<XmlParse*>(data);
    if (parse.handler.is_done) return;
    try {
      call(parse.handler);
    } catch (...) {
      parse.failure = std::current_exception();
      parse.handler.is_done = true;
    }
    if (parse.handler.is_done) XML_StopParser(parse.parser, XML_FALSE);
  }

  void listen() {
    XML_SetUserData(parser, this);
    XML_SetElementHandler(
        parser,
        [](void* data, const char* name, const char** pairs) {
          deliver(data, [&](XmlHandler& to) { to.start(local_name(name), XmlAttributes(pairs)); });
        },
        [](void* data, const char* name) {
          deliver(data, [&](XmlHandler& to) { to.end(local_name(name)); });
        });
    XML_SetCharacterDataHandler(parser, [](void* data, const char* piece, int size) {
      deliver(data, [&](XmlHandler& to) { to.text({piece, static_cast<std::size_t>(size)}); });
    });
    // No workbook defines entities, and they could multiply its text.
    XML_SetEntityDeclHandler(parser, [](void* data, auto...) {
      deliver(data, [](XmlHandler&) { throw damaged("it defines XML entities"); });
    });
  }
};

}  // namespace

std::string_view XmlAttributes::operator[](std::string_view name) const {
  for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == name) return pair[1];
  }
  return {};
}

ZipArchive::ZipArchive(const fs::path& file)
    : zip_(zip_open(file.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
  if (!zip_) throw unreadable("it is damaged, cut short, or still being written");
  const std::uint64_t most =
      std::clamp(fs::file_size(file) * kMaxUnpackedRatio, kAnyRatioBytes, kMaxUnpackedBytes);
  std::uint64_t room = most;
  for (zip_int64_t i = 0; i < zip_get_num_entries(zip_.get(), 0); ++i) {
    zip_stat_t entry;
    if (zip_stat_index(zip_.get(), i, 0, &entry) != 0) throw damaged(zip_strerror(zip_.get()));
    if (entry.encryption_method != ZIP_EM_NONE) throw encrypted();
    if (entry.size > room) {
      throw unreadable(fmt::format(
          "it is too large: it unpacks to more than {}, the limit for a workbook of its size",
          readable_size(most)));
    }
    room -= entry.size;
  }
}

bool ZipArchive::has(const std::string& entry) const {
  return index_of(zip_.get(), entry) >= 0;
}

void ZipArchive::parse(const std::string& entry, XmlHandler& handler) const {
  const auto fault = [&](std::string_view cause) {
    return damaged(fmt::format("{}: {}", abbreviate(entry), cause));
  };
  const zip_int64_t index = index_of(zip_.get(), entry);
  if (index < 0) throw fault("it is missing");
  zip_stat_t declared;
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen_index(zip_.get(), index, 0), zip_fclose);
  if (!file || zip_stat_index(zip_.get(), index, 0, &declared) != 0)
    throw fault(zip_strerror(zip_.get()));
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr),
                                                                       XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  XmlParse parse{parser.get(), handler};
  parse.listen();
  std::uint64_t unpacked = 0;
  for (zip_int64_t size = 1; size > 0;) {
    void* buffer = XML_GetBuffer(parser.get(), kXmlChunkBytes);
    if (buffer == nullptr) throw std::bad_alloc();
    size = zip_fread(file.get(), buffer, kXmlChunkBytes);
    if (size < 0) throw fault(zip_file_strerror(file.get()));
    unpacked += size;
    if (unpacked > declared.size) throw fault("it unpacks to more than it says");
    const XML_Status status =
        XML_ParseBuffer(parser.get(), static_cast<int>(size), size == 0 ? 1 : 0);
    if (parse.failure) std::rethrow_exception(parse.failure);
    if (handler.is_done) return;
    if (status != XML_STATUS_OK) throw fault(XML_ErrorString(XML_GetErrorCode(parser.get())));
  }
}

}  // namespace assay::workbooks
