#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/file.h"

struct zip;  // NOLINT(readability-identifier-naming): libzip's name.

namespace assay::workbooks {

// An element's attributes. Names here and in XmlHandler have no namespace prefix.
class XmlAttributes {
 public:
  explicit XmlAttributes(const char** pairs) : pairs_(pairs) {}

  // Empty if there is none.
  std::string_view operator[](std::string_view name) const;

 private:
  const char** pairs_;
};

class XmlHandler {
 public:
  virtual ~XmlHandler() = default;

  virtual void start(std::string_view element, const XmlAttributes& attributes) = 0;
  virtual void end(std::string_view /*element*/) {}
  virtual void text(std::string_view /*piece*/) {}

  bool is_done = false;  // Set to skip the rest of the document.
};

// The zip of XML documents that an .xlsx or .ods file is.
class ZipArchive {
 public:
  // Refuses one that unpacks beyond the limit.
  explicit ZipArchive(const fs::path& file);

  bool has(const std::string& entry) const;
  // In memory that does not grow with the document.
  void parse(const std::string& entry, XmlHandler& handler) const;

  // Calls `start` for each element.
  template <class Start>
  void each_element(const std::string& entry, const Start& start) const {
    struct Handler final : XmlHandler {
      explicit Handler(const Start& function) : call(function) {}
      void start(std::string_view element, const XmlAttributes& attributes) override {
        call(element, attributes);
      }
      const Start& call;
    } handler(start);
    parse(entry, handler);
  }

 private:
  std::unique_ptr<zip, void (*)(zip*)> zip_;
};

}  // namespace assay::workbooks
