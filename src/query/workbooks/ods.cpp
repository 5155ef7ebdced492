// OpenDocument spreadsheets, as OASIS ODF 1.3, part 3, section 9 defines them.
#include <optional>
#include <set>

#include "base/file_input.h"
#include "base/text.h"
#include "base/time.h"
#include "query/files/values/unit_spelling.h"
#include "query/workbooks/workbook.h"
#include "query/workbooks/zip_archive.h"

namespace assay::workbooks {
namespace {

std::uint32_t count_in(std::string_view attribute) {
  return std::max(parse_number<std::uint32_t>(attribute).value_or(1), 1U);
}

// Such as PT36H30M00S, in days.
std::optional<double> days_in_duration(std::string_view text) {
  const double sign = consume(text, "-") ? -1 : 1;
  if (!consume(text, "P")) return std::nullopt;
  double seconds = 0;
  for (const auto& [letter, length] :
       {std::pair('D', kSecondsPerDay), {'H', 3600}, {'M', 60}, {'S', 1}}) {
    consume(text, "T");
    const std::size_t end = text.find(letter);
    if (end == std::string_view::npos) continue;
    const auto count = parse_number<double>(text.substr(0, end));
    if (!count) return std::nullopt;
    seconds += *count * static_cast<double>(length);
    text.remove_prefix(end + 1);
  }
  return sign * seconds / kSecondsPerDay;
}

struct OdsCell {
  std::uint64_t column = 0;
  std::uint32_t repeats = 1;
  std::string type;
  std::string value;
  std::string currency;
  std::string formula;
  std::string shown;
  bool has_paragraph = false;

  bool is_empty() const {
    return trim(value).empty() && trim(shown).empty() && (formula.empty() || has_paragraph);
  }

  void write(CellPlace place, SheetWriter& writer) const {
    const bool is_error =
        shown.starts_with("Err:") || (shown.starts_with('#') && !shown.starts_with("##"));
    const auto number = type == "time" ? days_in_duration(value) : parse_number<double>(value);
    if (!formula.empty() && is_error) {
      writer.text(place, shown.starts_with('#') ? shown : "#VALUE!");
    } else if (!formula.empty() && value.empty() && shown.empty() && !has_paragraph) {
      writer.missing_value(place, std::string_view(formula).substr(formula.find('=') + 1));
    } else if (number && is_one_of(type, {"float", "percentage", "currency", "time"})) {
      writer.number(place, *number, format());
    } else {
      writer.text(place, value.empty() ? shown : type == "date" ? iso_cell_text(value) : value);
    }
  }

  CellFormat format() const {
    if (type == "time") return {CellFormat::Kind::kDuration};
    if (type == "percentage") return {.unit = std::string(files::kFractionUnit)};
    const bool is_code =
        shown.size() > 2 && shown.front() == '0' && std::ranges::all_of(shown, is_digit);
    return {.unit = currency, .digits = is_code ? shown.size() : 0};
  }
};

// Gives either the sheets to a visitor, or one sheet's cells to a writer.
class OdsHandler final : public XmlHandler {
 public:
  explicit OdsHandler(const Workbook::SheetVisitor& visit) : visit_(&visit) {}
  OdsHandler(std::size_t wanted, SheetWriter& writer) : wanted_(wanted), writer_(&writer) {}

  void start(std::string_view element, const XmlAttributes& attributes) override {
    // Comments and drawings hold paragraphs and tables that are no cells.
    if (skipped_depth_ > 0 || is_one_of(element, {"annotation", "frame", "shapes", "dde-links"}) ||
        (cell_ && paragraph_depth_ == 0 && element != "p")) {
      ++skipped_depth_;
    } else if (cell_) {
      start_in_cell(element, attributes);
    } else if (element == "table-cell" || element == "covered-table-cell") {
      start_cell(attributes, element == "table-cell");
    } else if (element == "table-row") {
      row_repeats_ = count_in(attributes["number-rows-repeated"]);
      next_.column = 0;
    } else if (element == "table") {
      sheet_ = {std::string(attributes["name"]), sheet_count_++,
                hidden_styles_.contains(std::string(attributes["style-name"]))};
      wants_cells_ = visit_ != nullptr || sheet_.index == wanted_;
      next_ = {};
    } else if (element == "style") {
      style_ = attributes["name"];
    } else if (element == "table-properties" && attributes["display"] == "false") {
      hidden_styles_.insert(style_);
    }
  }

  void end(std::string_view element) override {
    if (skipped_depth_ > 0) {
      --skipped_depth_;
    } else if (paragraph_depth_ > 0) {
      --paragraph_depth_;
    } else if (cell_) {
      if (!cell_->is_empty()) row_.push_back(std::move(*cell_));
      cell_.reset();
    } else if (element == "table-row") {
      end_row();
    } else if (element == "table") {
      is_done = writer_ != nullptr && sheet_.index == wanted_;
    }
  }

  void text(std::string_view piece) override {
    if (skipped_depth_ == 0 && paragraph_depth_ > 0) cell_->shown += piece;
  }

 private:
  void start_cell(const XmlAttributes& attributes, bool is_shown) {
    const CellPlace place = next_;
    const std::uint32_t repeats = count_in(attributes["number-columns-repeated"]);
    next_.column += repeats;
    if (!wants_cells_ || !is_shown) {
      ++skipped_depth_;
      return;
    }
    const std::string type(attributes["value-type"]);
    const bool has_own_attribute = is_one_of(type, {"date", "time", "boolean", "string"});
    cell_ = {place.column,
             repeats,
             type,
             std::string(attributes[has_own_attribute ? type + "-value" : "value"]),
             std::string(attributes["currency"]),
             std::string(attributes["formula"])};
    if (writer_ != nullptr)
      writer_->merge(place,
                     {place.row + count_in(attributes["number-rows-spanned"]) - 1, place.column});
  }

  void start_in_cell(std::string_view element, const XmlAttributes& attributes) {
    constexpr std::uint32_t kMostSpaces = 1000;
    ++paragraph_depth_;
    if (element == "line-break" || (element == "p" && cell_->has_paragraph)) cell_->shown += '\n';
    if (element == "tab") cell_->shown += '\t';
    if (element == "s") cell_->shown.append(std::min(count_in(attributes["c"]), kMostSpaces), ' ');
    cell_->has_paragraph = true;
  }

  void end_row() {
    if (!row_.empty() && visit_ != nullptr) {
      is_done = !(*visit_)(sheet_);
      wants_cells_ = false;
    }
    // A few bytes can repeat a cell billions of times.
    if (!row_.empty() && writer_ != nullptr)
      writer_->check_room(
          {next_.row + row_repeats_ - 1, row_.back().column + row_.back().repeats - 1});
    for (std::uint32_t i = 0; i < row_repeats_ && !row_.empty() && writer_ != nullptr; ++i) {
      for (const OdsCell& cell : row_) {
        for (std::uint32_t k = 0; k < cell.repeats; ++k)
          cell.write({next_.row + i, cell.column + k}, *writer_);
      }
    }
    row_.clear();
    next_.row += row_repeats_;
  }

  const Workbook::SheetVisitor* visit_ = nullptr;
  std::size_t wanted_ = 0;
  SheetWriter* writer_ = nullptr;
  std::string style_;
  std::set<std::string> hidden_styles_;
  Sheet sheet_;
  std::size_t sheet_count_ = 0;
  bool wants_cells_ = false;
  CellPlace next_;
  std::uint32_t row_repeats_ = 1;
  std::vector<OdsCell> row_;
  std::optional<OdsCell> cell_;
  int paragraph_depth_ = 0;
  int skipped_depth_ = 0;
};

class Ods final : public Workbook {
 public:
  explicit Ods(ZipArchive archive) : archive_(std::move(archive)) {}

  void list(const SheetVisitor& visit) override {
    OdsHandler handler(visit);
    archive_.parse("content.xml", handler);
  }

  void read(std::size_t index, SheetWriter& writer) override {
    OdsHandler handler(index, writer);
    archive_.parse("content.xml", handler);
  }

 private:
  ZipArchive archive_;
};

}  // namespace

std::unique_ptr<Workbook> open_ods(ZipArchive archive) {
  const std::string manifest = "META-INF/manifest.xml";
  if (archive.has(manifest)) {
    archive.each_element(manifest, [](std::string_view element, const XmlAttributes&) {
      if (element == "encryption-data") throw encrypted();
    });
  }
  return std::make_unique<Ods>(std::move(archive));
}

}  // namespace assay::workbooks
