// Excel 97-2003 workbooks: the BIFF8 records of [MS-XLS], inside a compound file.
#include <libolecf.h>

#include <algorithm>
#include <bit>
#include <boost/locale/encoding_utf.hpp>
#include <optional>

#include "base/binary.h"
#include "base/file_input.h"
#include "base/finally.h"
#include "base/text.h"
#include "query/workbooks/shared_strings.h"
#include "query/workbooks/workbook.h"

namespace assay::workbooks {
namespace {

enum class Biff : std::uint16_t {
  kFormula = 0x0006,
  kEof = 0x000A,
  kDate1904 = 0x0022,
  kFilePass = 0x002F,
  kContinue = 0x003C,
  kBoundSheet = 0x0085,
  kMulRk = 0x00BD,
  kRString = 0x00D6,
  kXf = 0x00E0,
  kMergeCells = 0x00E5,
  kSst = 0x00FC,
  kLabelSst = 0x00FD,
  kRecalcId = 0x01C1,
  kNumber = 0x0203,
  kLabel = 0x0204,
  kBoolErr = 0x0205,
  kString = 0x0207,
  kRk = 0x027E,
  kFormulaOfNumbers = 0x0406,  // Apple's Numbers writes this in place of kFormula.
  kFormat = 0x041E,
  kBof = 0x0809,
};

std::string read_workbook_stream(const fs::path& path) {
  libolecf_file_t* file = nullptr;
  libolecf_item_t* root = nullptr;
  libolecf_item_t* stream = nullptr;
  const Finally release([&] {
    libolecf_item_free(&stream, nullptr);
    libolecf_item_free(&root, nullptr);
    libolecf_file_free(&file, nullptr);
  });
  if (libolecf_file_initialize(&file, nullptr) != 1 ||
      libolecf_file_open(file, path.c_str(), LIBOLECF_OPEN_READ, nullptr) != 1 ||
      libolecf_file_get_root_item(file, &root, nullptr) != 1)
    throw unreadable("it is damaged, encrypted or cut short");
  const auto find = [&](std::string_view name) {
    return libolecf_item_get_sub_item_by_utf8_name(
               root, reinterpret_cast<const std::uint8_t*>(name.data()), name.size(), &stream,
               nullptr) == 1;
  };
  // An .xlsx file with a password is a compound file too.
  if (find("EncryptedPackage")) throw encrypted();
  if (std::ranges::none_of(std::array{"Workbook", "WORKBOOK", "workbook", "Book", "BOOK"}, find))
    throw unreadable("it is damaged, or is not a workbook");
  std::uint32_t size = 0;
  if (libolecf_item_get_size(stream, &size, nullptr) != 1 || size > fs::file_size(path))
    throw damaged("it is cut short");
  std::string bytes(size, '\0');
  if (libolecf_stream_read_buffer(stream, reinterpret_cast<std::uint8_t*>(bytes.data()), size,
                                  nullptr) != std::ssize(bytes))
    throw damaged("it is cut short");
  return bytes;
}

// A place in the stream of records. Reading goes on into the records that continue the current one.
class BiffCursor {
 public:
  explicit BiffCursor(std::string_view records) : rest_(records) {}

  Biff next() {
    if (rest_.size() < 4) throw damaged("it is cut short");
    type_ = load_fixed<Biff>(rest_);
    const std::size_t size = load_fixed<std::uint16_t>(rest_.substr(2));
    if (rest_.size() < 4 + size) throw damaged("it is cut short");
    body_ = rest_.substr(4, size);
    rest_.remove_prefix(4 + size);
    return type_;
  }

  Biff type() const { return type_; }
  std::size_t left() const { return body_.size(); }
  bool has_more() const {
    return !body_.empty() || (rest_.size() >= 4 && load_fixed<Biff>(rest_) == Biff::kContinue);
  }

  template <class Number>
  Number take() {
    if (body_.empty()) go_on();
    if (body_.size() < sizeof(Number)) throw damaged("a record is too short");
    const auto number = load_fixed<Number>(body_);
    body_.remove_prefix(sizeof(Number));
    return number;
  }

  // `Length` is the type of the count of characters that it starts with.
  template <class Length>
  std::string take_string() {
    const std::size_t length = take<Length>();
    unsigned flags = take<std::uint8_t>();
    std::uint64_t extra = (flags & 8U) != 0 ? 4U * take<std::uint16_t>() : 0;  // Runs of formatting
    if ((flags & 4U) != 0) extra += take<std::uint32_t>();                     // Phonetic guides
    std::u16string text;
    while (text.size() < length) {
      // Each record says again whether its characters take two bytes.
      if (body_.empty()) flags = take<std::uint8_t>();
      text += (flags & 1U) != 0 ? take<char16_t>() : char16_t{take<std::uint8_t>()};
    }
    for (; extra > 0; --extra) take<char>();
    return boost::locale::conv::utf_to_utf<char>(text);
  }

 private:
  void go_on() {
    if (next() != Biff::kContinue) throw damaged("a record is too short");
  }

  std::string_view rest_;
  std::string_view body_;
  Biff type_ = Biff::kEof;
};

// A double's upper 30 bits or a whole number, perhaps times 100.
double rk_number(std::uint32_t rk) {
  const double number = (rk & 2U) != 0 ? static_cast<std::int32_t>(rk) >> 2
                                       : std::bit_cast<double>(std::uint64_t{rk & ~3U} << 32U);
  return (rk & 1U) != 0 ? number / 100 : number;
}

std::string_view truth_or_error(std::uint8_t value, bool is_error) {
  if (!is_error) return value != 0 ? "true" : "false";
  switch (value) {
    case 0x00: return "#NULL!";
    case 0x07: return "#DIV/0!";
    case 0x0F: return "#VALUE!";
    case 0x17: return "#REF!";
    case 0x1D: return "#NAME?";
    case 0x24: return "#NUM!";
    default: return "#N/A";
  }
}

bool is_cell_record(Biff type) {
  return contains(
      std::array{Biff::kFormula, Biff::kFormulaOfNumbers, Biff::kMulRk, Biff::kRString,
                 Biff::kLabelSst, Biff::kNumber, Biff::kLabel, Biff::kBoolErr, Biff::kRk},
      type);
}

class Xls final : public Workbook {
 public:
  explicit Xls(const fs::path& file) : stream_(read_workbook_stream(file)) {
    constexpr std::uint16_t kBiff8 = 0x0600;
    BiffCursor cursor(stream_);
    if (cursor.next() != Biff::kBof) throw damaged("it has no first record");
    if (cursor.take<std::uint16_t>() != kBiff8)
      throw unreadable("it is from Excel 95 or earlier; save it as .xlsx");
    while (cursor.next() != Biff::kEof) read_global(cursor);
    if (is_from_1904_) styles_.count_from_1904();
  }

  void list(const SheetVisitor& visit) override {
    for (const Sheet& sheet : sheets_) {
      bool has_value = false;
      each_record(sheet.index, [&](BiffCursor record) {
        has_value = has_value || is_cell_record(record.type());
      });
      if (has_value && !visit(sheet)) return;
    }
  }

  void read(std::size_t index, SheetWriter& writer) override {
    // Some programs write cells in any order. A sheet has at most 65,536 rows.
    std::vector<std::pair<std::uint16_t, BiffCursor>> cells;
    each_record(index, [&](BiffCursor record) {
      if (record.type() == Biff::kMergeCells) read_merges(record, writer);
      if (!is_cell_record(record.type())) return;
      const auto row = record.take<std::uint16_t>();
      cells.emplace_back(row, record);
    });
    std::ranges::stable_sort(cells, {}, [](const auto& cell) { return cell.first; });
    for (auto& [row, record] : cells)
      read_cell({row, record.take<std::uint16_t>()}, record, writer);
  }

 private:
  void read_global(BiffCursor& record) {
    switch (record.type()) {
      case Biff::kFilePass: throw encrypted();
      case Biff::kDate1904: is_from_1904_ = record.take<std::uint16_t>() != 0; break;
      case Biff::kRecalcId: was_calculated_ = true; break;
      case Biff::kFormat: {
        const int id = record.take<std::uint16_t>();
        styles_.define_format(id, record.take_string<std::uint16_t>());
        break;
      }
      case Biff::kXf:
        record.take<std::uint16_t>();  // The font
        styles_.add_style(record.take<std::uint16_t>());
        break;
      case Biff::kBoundSheet: {
        const std::size_t offset = record.take<std::uint32_t>();
        const bool is_hidden = (record.take<std::uint8_t>() & 3U) != 0;
        if (record.take<std::uint8_t>() != 0) break;  // A chart or a macro
        sheets_.push_back({record.take_string<std::uint8_t>(), offsets_.size(), is_hidden});
        offsets_.push_back(std::min(offset, stream_.size()));
        break;
      }
      case Biff::kSst:
        record.take<std::uint32_t>();  // How many cells use the strings
        for (auto count = record.take<std::uint32_t>(); count > 0 && record.has_more(); --count)
          strings_.add(record.take_string<std::uint16_t>());
        break;
      default: break;
    }
  }

  // Leaves out the records of the charts in the sheet, which have cells of their own.
  template <class Visit>
  void each_record(std::size_t sheet, const Visit& visit) const {
    BiffCursor cursor(std::string_view(stream_).substr(offsets_.at(sheet)));
    if (cursor.next() != Biff::kBof) throw damaged("a sheet is missing");
    for (int depth = 1; depth > 0;) {
      const Biff type = cursor.next();
      if (type == Biff::kBof) ++depth;
      if (type == Biff::kEof) --depth;
      if (depth == 1) visit(cursor);
    }
  }

  static void read_merges(BiffCursor& record, SheetWriter& writer) {
    for (int count = record.take<std::uint16_t>(); count > 0; --count) {
      const auto [top, bottom, left, right] = record.take<std::array<std::uint16_t, 4>>();
      writer.merge({top, left}, {bottom, right});
    }
  }

  void read_cell(CellPlace place, BiffCursor& record, SheetWriter& writer) const {
    const CellFormat& format = styles_[record.take<std::uint16_t>()];
    switch (record.type()) {
      case Biff::kNumber: writer.number(place, record.take<double>(), format); break;
      case Biff::kRk:
      case Biff::kMulRk:
        writer.number(place, rk_number(record.take<std::uint32_t>()), format);
        // Further pairs of a style and a number, and then the last column.
        while (record.type() == Biff::kMulRk && record.left() > 2) {
          const CellFormat& next = styles_[record.take<std::uint16_t>()];
          ++place.column;
          writer.number(place, rk_number(record.take<std::uint32_t>()), next);
        }
        break;
      case Biff::kLabelSst: writer.text(place, strings_.at(record.take<std::uint32_t>())); break;
      case Biff::kLabel:
      case Biff::kRString: writer.text(place, record.take_string<std::uint16_t>()); break;
      case Biff::kBoolErr: {
        const auto [value, is_error] = record.take<std::array<std::uint8_t, 2>>();
        writer.text(place, truth_or_error(value, is_error != 0));
        break;
      }
      default: read_formula(place, format, record, writer);
    }
  }

  void read_formula(CellPlace place, const CellFormat& format, BiffCursor& record,
                    SheetWriter& writer) const {
    enum Result : std::uint8_t { kText, kTruth, kError, kBlank };
    const auto bytes = record.take<std::array<std::uint8_t, 8>>();
    const bool is_number = bytes[6] != 0xFF || bytes[7] != 0xFF;
    const auto number = std::bit_cast<double>(bytes);
    if (!was_calculated_ && (is_number ? number == 0 : bytes[0] == kBlank)) {
      writer.doubtful_value(place, {}, is_number ? "0" : "");
      return;
    }
    writer.note_calculated_sheet();
    if (is_number) {
      writer.number(place, number, format);
    } else if (bytes[0] == kText) {
      while (record.next() != Biff::kString) {
        if (is_cell_record(record.type())) throw damaged("a formula's text is missing");
      }
      writer.text(place, record.take_string<std::uint16_t>());
    } else if (bytes[0] != kBlank) {
      writer.text(place, truth_or_error(bytes[2], bytes[0] == kError));
    }
  }

  std::string stream_;
  std::vector<Sheet> sheets_;
  std::vector<std::size_t> offsets_;  // Of the sheets, in the stream.
  SharedStrings strings_;
  CellStyles styles_;
  bool is_from_1904_ = false;
  // Excel records which version calculated the formulas. Libraries store 0 or nothing for them.
  bool was_calculated_ = false;
};

}  // namespace

std::unique_ptr<Workbook> open_xls(const fs::path& file) {
  return std::make_unique<Xls>(file);
}

}  // namespace assay::workbooks
