#include "features/reports/claims/checker.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "base/text.h"
#include "support/property.h"

namespace assay::reports::claims {
namespace {

using test::any_between;
using test::any_of;
using test::any_text;
using test::check_property;

constexpr auto kRegions = std::to_array<const char*>({"Alder", "Birch Vale", "Cedar", "Dunes"});
constexpr auto kMonthNames =
    std::to_array<const char*>({"January", "February", "March", "April", "May", "June"});
constexpr auto kMeasures = std::to_array<const char*>({"revenue", "cost"});
constexpr auto kNumbers =
    std::to_array<const char*>({"zero", "one", "two", "three", "four", "five", "six"});

// Revenue and cost by region and month. Any two amounts differ by more than 5%.
class Sales {
 public:
  Sales() {
    std::vector<int> steps(kMeasures.size() * kRegions.size() * kMonthNames.size());
    std::iota(steps.begin(), steps.end(), 0);
    for (int at = 1; at < std::ssize(steps); ++at) std::swap(steps[at], steps[any_between(0, at)]);
    for (const int step : steps)
      amounts_.push_back(std::round(10'000 * std::pow(1.06, step)) + any_between(1, 9));
    warehouse::Result result;
    result.receipt.columns = {
        {"region", "String"}, {"month", "Date"}, {"revenue", "Float64"}, {"cost", "Float64"}};
    for (int region = 0; region < std::ssize(kRegions); ++region) {
      for (int month = 0; month < std::ssize(kMonthNames); ++month)
        result.rows += fmt::format("[\"{}\",\"2025-0{}-01\",{},{}]\n", kRegions.at(region),
                                   month + 1, at(0, region, month), at(1, region, month));
    }
    table_ = ResultTable(std::move(result));
  }

  double at(int measure, int region, int month) const {
    return amounts_.at((((measure * kRegions.size()) + region) * kMonthNames.size()) + month);
  }

  std::vector<Finding> check(const std::string& words) const {
    const std::array<const ResultTable*, 1> tables = {&table_};
    return Checker(tables, {}).check({.words = words});
  }

 private:
  std::vector<double> amounts_;
  ResultTable table_;
};

// The elements of a sentence. Changing one makes a true sentence false.
struct Elements {
  int measure = 0;
  int region = 0;
  int month = 1;
  bool is_turned = false;  // The direction, or the order of two things.
  double factor = 1;       // Of the figure.
};

// Writes sentences in the words of `said`, with the facts of `real`.
class SentenceWriter {
 public:
  SentenceWriter(const Sales& sales, Elements real, Elements said)
      : sales_(sales), real_(real), said_(said) {}

  std::string value() const {
    return fmt::format("{}'s {} in {} was ${:.0f}.", region(), measure(), month(),
                       own() * said_.factor);
  }
  std::string rough() const {
    return fmt::format("In {}, {} in {} came to about ${:.1f}k.", month(), measure(), region(),
                       own() * said_.factor / 1000);
  }
  std::string direction() const {
    return fmt::format("{} in {} {} in {}.", measure(), region(),
                       way(own() > before(), "rose", "fell"), month());
  }
  std::string growth() const {
    return fmt::format("{}'s {} was {} {:.2f}% in {}.", region(), measure(),
                       way(own() > before(), "up", "down"),
                       std::abs((own() / before()) - 1) * 100 * said_.factor, month());
  }
  std::string difference() const {
    return fmt::format("{}'s {} {} was ${:.0f} {} than {}'s.", region(), month(), measure(),
                       std::abs(own() - rival()) * said_.factor,
                       way(own() > rival(), "higher", "lower"), kRegions.at(rival_region()));
  }
  std::string comparison() const {
    return fmt::format("In {}, {} had {} {} than {}.", month(), region(),
                       way(own() > rival(), "more", "less"), measure(),
                       kRegions.at(rival_region()));
  }
  std::string total() const {
    const std::vector<double> all = months();
    return fmt::format("{}'s {} totalled ${:.0f}.", region(), measure(),
                       std::accumulate(all.begin(), all.end(), 0.0) * said_.factor);
  }
  std::string mean() const {
    const std::vector<double> all = months();
    return fmt::format("{}'s {} averaged ${:.1f} a month.", region(), measure(),
                       std::accumulate(all.begin(), all.end(), 0.0) / 6 * said_.factor);
  }
  std::string share() const {
    double all = 0;
    for (int each = 0; each < std::ssize(kRegions); ++each)
      all += sales_.at(real_.measure, each, real_.month);
    return fmt::format("{} accounted for {:.3f}% of {} in {}.", region(),
                       own() / all * 100 * said_.factor, measure(), month());
  }
  std::string extreme() const {
    const std::vector<double> all = months();
    return fmt::format("{}'s {} was {} in {}.", region(), measure(), way(true, "highest", "lowest"),
                       kMonthNames.at(std::ranges::max_element(all) - all.begin()));
  }
  std::string count() const {
    const auto above = std::ranges::count_if(months(), [&](double each) { return each >= own(); });
    return fmt::format("{}'s {} was at least ${:.0f} in {} of the six months.", region(), measure(),
                       own(), kNumbers.at(said_.is_turned ? (above % 6) + 1 : above));
  }
  std::string respectively() const {
    return fmt::format("{} and {} had {} of ${:.0f} and ${:.0f} respectively in {}.", region(),
                       kRegions.at(rival_region()), measure(), said_.is_turned ? rival() : own(),
                       said_.is_turned ? own() : rival(), month());
  }

 private:
  const char* region() const { return kRegions.at(said_.region); }
  const char* measure() const { return kMeasures.at(said_.measure); }
  const char* month() const { return kMonthNames.at(said_.month); }
  const char* way(bool is_up, const char* up, const char* down) const {
    return is_up != said_.is_turned ? up : down;
  }
  int rival_region() const { return (real_.region + 2) % 4; }
  double own() const { return sales_.at(real_.measure, real_.region, real_.month); }
  double before() const { return sales_.at(real_.measure, real_.region, real_.month - 1); }
  double rival() const { return sales_.at(real_.measure, rival_region(), real_.month); }
  std::vector<double> months() const {
    std::vector<double> all(kMonthNames.size());
    for (int each = 0; each < std::ssize(all); ++each)
      all[each] = sales_.at(real_.measure, real_.region, each);
    return all;
  }

  const Sales& sales_;
  Elements real_;
  Elements said_;
};

struct SentenceKind {
  std::string (SentenceWriter::*write)() const;
  // What can be changed: the measure (c), region (r), month (m), direction (d) or figure (f).
  std::string_view changes;
};
constexpr auto kSentenceKinds = std::to_array<SentenceKind>({
    {&SentenceWriter::value, "crmf"},
    {&SentenceWriter::rough, "crmf"},
    {&SentenceWriter::direction, "d"},
    {&SentenceWriter::growth, "df"},
    {&SentenceWriter::difference, "crmdf"},
    {&SentenceWriter::comparison, "d"},
    {&SentenceWriter::total, "crf"},
    {&SentenceWriter::mean, "crf"},
    {&SentenceWriter::share, "crmf"},
    {&SentenceWriter::extreme, "d"},
    {&SentenceWriter::count, "d"},
    {&SentenceWriter::respectively, "crmd"},
});

Elements changed(Elements elements, char what) {
  if (what == 'c') elements.measure = 1 - elements.measure;
  if (what == 'r') elements.region = (elements.region + 1) % 4;
  if (what == 'm') elements.month = (elements.month % 5) + 1;
  if (what == 'd') elements.is_turned = true;
  if (what == 'f') elements.factor = any_between(0, 1) == 0 ? 1.03 : 1000;
  return elements;
}

bool has(const std::vector<Finding>& findings, Verdict verdict) {
  return std::ranges::count(findings, verdict, &Finding::verdict) > 0;
}

TEST(Checker, SupportsATrueSentenceAndContradictsItWithOneElementChanged) {
  check_property(
      [] {
        const Sales sales;
        const Elements real{any_between(0, 1), any_between(0, 3), any_between(1, 5)};
        const SentenceKind& kind = kSentenceKinds.at(any_between(0, kSentenceKinds.size() - 1));
        const std::string right = (SentenceWriter(sales, real, real).*kind.write)();
        const char what = kind.changes[any_between(0, static_cast<int>(kind.changes.size()) - 1)];
        const std::string wrong = (SentenceWriter(sales, real, changed(real, what)).*kind.write)();
        RC_LOG() << right << "\n" << wrong << "\n";
        const std::vector<Finding> findings = sales.check(right);
        RC_ASSERT(has(findings, Verdict::kSupported));
        RC_ASSERT(!has(findings, Verdict::kContradicted) && !has(findings, Verdict::kUnverified));
        RC_ASSERT(has(sales.check(wrong), Verdict::kContradicted));
      },
      600);
}

TEST(Checker, FindsClaimsInOrderWithinAnyText) {
  const std::vector<std::string> words = split(
      "Alder ,Cedar's ,Birch Vale ,March ,Q2 ,2025 ,revenue ,cost ,rose ,fell ,than ,higher "
      ",highest ,second ,the ,a ,of ,in ,from ,to ,"
      "and ,between ,every ,no ,only ,three ,half ,twice ,months ,region ,share ,average ,total "
      ",per ,gap ,over ,last ,first ,budget ,"
      "5% ,$12k ,7 ,respectively ,was ,with ,but ,since ,as ,except ,other ,within ,ranged ,(,) ,| "
      ",. ,; ,- ,6/3/2025 ,é",
      ',');
  check_property(
      [&] {
        const std::string text =
            any_text(words, 1, 14) + any_of({"", ", "}) + any_text(words, 0, 10);
        RC_LOG() << text << "\n";
        std::size_t done = 0;
        for (const Finding& finding : Sales().check(text)) {
          RC_ASSERT(done <= finding.start && finding.start < finding.end &&
                    finding.end <= text.size());
          RC_ASSERT(finding.verdict == Verdict::kSupported || !finding.reason.empty());
          done = finding.start;
        }
      },
      2000);
}

}  // namespace
}  // namespace assay::reports::claims
