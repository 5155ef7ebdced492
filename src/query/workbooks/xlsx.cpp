// Office Open XML spreadsheets, as ECMA-376 part 1, section 18 defines them.
#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <map>

#include "base/file_input.h"
#include "base/text.h"
#include "query/workbooks/shared_strings.h"
#include "query/workbooks/workbook.h"
#include "query/workbooks/zip_archive.h"

namespace assay::workbooks {
namespace {

bool is_xml_true(std::string_view value) {
  return value == "1" || value == "true";
}

// A character that XML cannot hold is written as _x000D_.
std::string decode_characters(std::string_view text) {
  constexpr std::size_t kEscapeBytes = 7;
  std::string out;
  for (std::size_t at = 0; (at = text.find("_x")) != std::string_view::npos;) {
    const std::string_view escape = text.substr(at, kEscapeBytes);
    std::uint16_t code = 0;
    const bool is_escape =
        escape.size() == kEscapeBytes && escape.back() == '_' &&
        std::from_chars(&escape[2], &escape.back(), code, 16).ptr == &escape.back();
    out += text.substr(0, is_escape ? at : at + 2);
    if (is_escape) out += boost::locale::conv::utf_to_utf<char>(std::u16string(1, code));
    text.remove_prefix(at + (is_escape ? kEscapeBytes : 2));
  }
  return out += text;
}

// Collects the text of a string's runs, without its phonetic guides.
class RichText {
 public:
  void start(std::string_view element) {
    if (element == "rPh") is_phonetic_ = true;
    is_open_ = element == "t" && !is_phonetic_;
  }
  void end(std::string_view element) {
    if (element == "rPh") is_phonetic_ = false;
    is_open_ = false;
  }
  void add(std::string_view piece) {
    if (is_open_) text_ += piece;
  }
  std::string take() {
    std::string text = decode_characters(text_);
    text_.clear();
    return text;
  }

 private:
  std::string text_;
  bool is_open_ = false;
  bool is_phonetic_ = false;
};

struct SharedStringsHandler final : XmlHandler {
  void start(std::string_view element, const XmlAttributes& /*attributes*/) override {
    item.start(element);
  }
  void end(std::string_view element) override {
    item.end(element);
    if (element == "si") strings.add(item.take());
  }
  void text(std::string_view piece) override { item.add(piece); }

  RichText item;
  SharedStrings strings;
};

// Stops at a sheet's first value.
struct FirstValueHandler final : XmlHandler {
  void start(std::string_view element, const XmlAttributes& /*attributes*/) override {
    is_done = element == "v" || element == "f" || element == "is";
  }
};

class XlsxSheetHandler final : public XmlHandler {
 public:
  XlsxSheetHandler(SheetWriter& writer, const SharedStrings& strings, const CellStyles& styles,
                   bool may_be_uncalculated)
      : writer_(writer),
        strings_(strings),
        styles_(styles),
        may_be_uncalculated_(may_be_uncalculated) {}

  void start(std::string_view element, const XmlAttributes& attributes) override {
    if (element == "c") {
      start_cell(attributes);
    } else if (element == "v") {
      collected_ = &value_;
      has_value_ = true;
    } else if (element == "f") {
      collected_ = &formula_;
      has_formula_ = true;
    } else if (element == "row") {
      next_row_ = parse_number<std::uint32_t>(attributes["r"]).value_or(next_row_ + 1);
      next_ = {std::max<std::uint64_t>(next_row_, 1) - 1, 0};
    } else if (element == "mergeCell") {
      const std::string_view range = attributes["ref"];
      const auto first = CellPlace::parse(range.substr(0, range.find(':')));
      const auto last = CellPlace::parse(range.substr(range.find(':') + 1));
      if (first && last) writer_.merge(*first, *last);
    } else if (is_in_cell_) {
      inline_text_.start(element);
    }
  }

  void end(std::string_view element) override {
    collected_ = nullptr;
    if (element != "c") {
      inline_text_.end(element);
      return;
    }
    is_in_cell_ = false;
    end_cell();
    ++next_.column;
  }

  void text(std::string_view piece) override {
    if (collected_ == nullptr) {
      inline_text_.add(piece);
    } else {
      *collected_ += piece;
    }
  }

 private:
  void start_cell(const XmlAttributes& attributes) {
    next_ = CellPlace::parse(attributes["r"]).value_or(next_);
    type_ = attributes["t"];
    style_ = parse_number<std::size_t>(attributes["s"]).value_or(0);
    value_.clear();
    formula_.clear();
    has_value_ = has_formula_ = false;
    is_in_cell_ = true;
  }

  void end_cell() {
    const std::string_view value = trim(value_);
    if (type_ == "inlineStr" && !has_value_) {
      writer_.text(next_, inline_text_.take());
    } else if (has_formula_ && value.empty() && (type_ != "str" || !has_value_)) {
      writer_.missing_value(next_, formula_);
    } else if (has_formula_ && may_be_uncalculated_ && is_one_of(value, {"0", "0.0"}) &&
               type_ != "b") {
      writer_.doubtful_value(next_, formula_, "0");
    } else if (!value.empty()) {
      if (has_formula_) writer_.note_calculated_value();
      write_value(value);
    }
  }

  void write_value(std::string_view value) {
    constexpr std::size_t kDigitsOfDouble = 15;
    if (type_ == "s") {
      writer_.text(next_, strings_.at(parse_number<std::size_t>(value).value_or(SIZE_MAX)));
    } else if (type_ == "b") {
      writer_.text(next_, is_xml_true(value) ? "true" : "false");
    } else if (type_ == "d") {
      writer_.text(next_, iso_cell_text(value));
    } else if (const auto number = parse_number<double>(value);
               number && (type_.empty() || type_ == "n") &&
               // Some programs store an id with more digits than a double holds.
               (value.size() <= kDigitsOfDouble || !std::ranges::all_of(value, is_digit))) {
      writer_.number(next_, *number, styles_[style_]);
    } else {
      writer_.text(next_, decode_characters(value));
    }
  }

  SheetWriter& writer_;
  const SharedStrings& strings_;
  const CellStyles& styles_;
  bool may_be_uncalculated_;
  std::uint32_t next_row_ = 0;  // From 1.
  CellPlace next_;              // A cell need not say where it is.
  bool is_in_cell_ = false;
  std::string type_;
  std::size_t style_ = 0;
  std::string value_;
  std::string formula_;
  bool has_value_ = false;
  bool has_formula_ = false;
  std::string* collected_ = nullptr;
  RichText inline_text_;
};

class Xlsx final : public Workbook {
 public:
  explicit Xlsx(ZipArchive archive) : archive_(std::move(archive)) {
    if (!archive_.has("_rels/.rels")) throw unreadable("it is a zip, but not a workbook");
    const std::string main = part_of_type(relations_of(""), "officeDocument");
    if (main.ends_with(".bin")) throw unreadable("it is a binary workbook; save it as .xlsx");
    relations_ = relations_of(main);
    archive_.each_element(main, [this](std::string_view element, const XmlAttributes& attributes) {
      if (element == "workbookPr")
        is_from_1904_ = is_from_1904_ || is_xml_true(attributes["date1904"]);
      if (element == "calcPr") may_be_uncalculated_ = is_xml_true(attributes["fullCalcOnLoad"]);
      if (element != "sheet") return;
      const auto relation = relations_.find(std::string(attributes["id"]));
      if (relation == relations_.end() || relation->second.type != "worksheet") return;
      sheets_.push_back({decode_characters(attributes["name"]), parts_.size(),
                         is_one_of(attributes["state"], {"hidden", "veryHidden"})});
      parts_.push_back(relation->second.part);
    });
  }

  void list(const SheetVisitor& visit) override {
    for (const Sheet& sheet : sheets_) {
      FirstValueHandler first_value;
      archive_.parse(parts_[sheet.index], first_value);
      if (first_value.is_done && !visit(sheet)) return;
    }
  }

  void read(std::size_t index, SheetWriter& writer) override {
    SharedStringsHandler shared;
    if (const std::string part = part_of_type(relations_, "sharedStrings"); archive_.has(part))
      archive_.parse(part, shared);
    const CellStyles styles = read_styles();
    XlsxSheetHandler handler(writer, shared.strings, styles, may_be_uncalculated_);
    archive_.parse(parts_.at(index), handler);
  }

 private:
  struct Relation {
    std::string type;  // The last word of its address.
    std::string part;
  };
  using Relations = std::map<std::string, Relation>;  // By id.

  Relations relations_of(const fs::path& part) const {
    Relations relations;
    archive_.each_element(
        part.parent_path() / "_rels" / (part.filename().string() + ".rels"),
        [&](std::string_view element, const XmlAttributes& attributes) {
          if (element != "Relationship") return;
          const fs::path target =
              "/" / part.parent_path() / replace_all(attributes["Target"], "\\", "/");
          relations[std::string(attributes["Id"])] = {fs::path(attributes["Type"]).filename(),
                                                      target.lexically_normal().relative_path()};
        });
    return relations;
  }

  static std::string part_of_type(const Relations& relations, std::string_view type) {
    for (const auto& [id, relation] : relations) {
      if (relation.type == type) return relation.part;
    }
    return {};
  }

  CellStyles read_styles() const {
    CellStyles styles;
    const std::string part = part_of_type(relations_, "styles");
    if (part.empty()) return styles;
    std::string list;  // Other lists hold elements of the same names.
    archive_.each_element(part, [&](std::string_view element, const XmlAttributes& attributes) {
      if (is_one_of(element, {"numFmts", "cellStyleXfs", "cellXfs", "dxfs"})) list = element;
      const int id = parse_number<int>(attributes["numFmtId"]).value_or(0);
      if (element == "numFmt" && list == "numFmts")
        styles.define_format(id, attributes["formatCode"]);
      if (element == "xf" && list == "cellXfs") styles.add_style(id);
    });
    if (is_from_1904_) styles.count_from_1904();
    return styles;
  }

  ZipArchive archive_;
  Relations relations_;
  std::vector<Sheet> sheets_;
  std::vector<std::string> parts_;  // Of the sheets.
  bool is_from_1904_ = false;
  // Libraries that write formulas store 0 for them, and ask that they be calculated on opening.
  bool may_be_uncalculated_ = false;
};

}  // namespace

std::unique_ptr<Workbook> open_xlsx(ZipArchive archive) {
  return std::make_unique<Xlsx>(std::move(archive));
}

}  // namespace assay::workbooks
