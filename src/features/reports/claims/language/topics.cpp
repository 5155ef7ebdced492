#include "features/reports/claims/language/topics.h"

#include <array>
#include <unordered_map>

#include "base/text.h"
#include "platform/search/terms.h"

namespace assay::reports::claims {
namespace {

struct TopicEntry {
  unsigned traits = 0;
  std::string_view names;
  std::string_view hints;
};

using enum Vocabulary::Trait;

constexpr auto kTopicEntries = std::to_array<TopicEntry>({
    {kMoney, "revenue sales turnover takings rev gmv billings receipts",
     "money seller income earn earned bring brought take took generate make made sell sold outsold "
     "bill booked gross bookings"},
    {kMoney | kBad, "cost spend spent spending expense expenses expenditure opex outlay",
     "charge fee operating paid pay overspend overspent underspend underspent outspent cheap "
     "cheaper cheapest expensive dearest dearer costliest costlier pricier priciest bill invest"},
    {kMoney, "profit earnings income ebit ebitda",
     "earn earned make made loss lost profitable unprofitable"},
    {kMoney | kAverage, "price fare tariff",
     "cost charge cheap cheaper cheapest expensive dearest dearer pricier priciest"},
    {kMoney, "salary wage payroll compensation", "pay paid earn earned cost"},
    {kMoney, "fee charge commission", "revenue income earn"},
    {kMoney, "payout paid", "pay cost spend payment"},
    {kMoney | kBad, "cogs", "cost"},
    {kMoney | kAverage, "adr", "price rate night nightly charge"},
    {kMoney, "donation donated gift giving raised contribution", "gave give income revenue"},
    {kMoney | kStock, "balance outstanding holdings tvl liquidity assets",
     "hold locked book portfolio owe owed debt receivables"},
    {kMoney | kStock | kAlike, "mrr arr", "revenue recurring"},
    {kMoney | kStock | kAlike, "cash pipeline", ""},
    {kMoney | kFlow, "inflow", "collected received receipts income revenue"},
    {kMoney | kFlow | kBad, "outflow", "spend spent spending paid cost payments"},
    {kMoney, "tax vat", ""},
    {kMoney, "rent rental", "cheap cheaper cheapest expensive dearest dearer pricier priciest"},
    {kPlan, "budget plan planned target goal quota allocation allocated forecast projection", ""},
    {0, "actual",
     "spend spent spending cost used use result produce generate generation output energy "
     "electricity revenue earn"},
    {kPrior, "prior previous prev last ly py earlier ago before baseline", ""},
    {kPrior, "start beginning began", ""},
    {0, "end closing finish", ""},
    {kCount, "order purchase transaction txn payment", "sale busiest busier volume"},
    {kCount | kStock, "customer client account subscriber member user holder", "base"},
    {kCount | kStock, "headcount head employee staff workforce fte worker",
     "people employ team size strong"},
    {kCount, "visit visitor session traffic footfall attendance",
     "busiest busier quietest quieter people"},
    {kCount, "view pageview impression", "traffic"},
    {kCount, "unit quantity qty item", "sold sell seller sales volume outsold output piece"},
    {0, "output produced production generation", "made make built volume"},
    {kCount, "ticket case issue request incident",
     "calls busiest busier quietest quieter volume workload"},
    {kCount, "shipment delivery parcel package shipped", "volume busiest order load"},
    {kCount, "passenger rider traveller traveler guest diner cover ridership",
     "people busiest traffic"},
    {kCount, "admission admitted patient", "busiest treated volume"},
    {kCount | kStock, "student pupil enrolment enrollment enrolled intake", ""},
    {kCount, "store shop outlet branch location site", ""},
    {kCount, "flight departure trip ride journey", "flew flown busiest ridership"},
    {kCount, "loan mortgage", "lent"},
    {kCount, "install download", ""},
    {kFlow,
     "new signup registration acquired acquisition joined joiner hire hired add added addition "
     "recruit onboarded",
     "won win gain gained sign brought attract"},
    {kFlow | kBad,
     "churn churned cancellation cancelled canceled attrition leaver left leave departure exit "
     "termination quit resignation disconnect",
     "lost lose loss turnover"},
    {kFlow, "resolved closed solved resolution", "handled cleared"},
    {kFlow, "opened created received inbound incoming", "new raised logged"},
    {kBad, "refund return chargeback dispute", ""},
    {kBad, "defect defective reject scrap faulty error failure failed fault bug", ""},
    {kBad, "late delay delayed overdue lateness", ""},
    {kBad, "default delinquency delinquent arrears", ""},
    {kBad, "bounce abandonment abandoned", ""},
    {kBad, "complaint escalation breach", ""},
    {kBad, "downtime outage", ""},
    {kBad, "emission co2 carbon", ""},
    {kBad, "readmission readmitted", ""},
    {kBad, "fraud fraudulent", ""},
    {kBad, "absence absenteeism sick", ""},
    {kBad | kAlike,
     "shrink shrinkage waste spoilage leak leakage vacancy noshow unsubscribe spam crash accident "
     "injury",
     ""},
    {kBad | kStock | kAlike, "backlog queue debt", ""},
    {kStock, "inventory stock", ""},
    {kStock | kAlike, "active dau mau wau bed", ""},
    {kStock, "capacity", "places room seats"},
    {0, "consumption usage used use consumed demand", "energy electricity power drew"},
    {0, "conversion converted cvr conv", "bought"},
    {0, "click", ""},
    {kRate, "margin", "profitable"},
    {kRate, "retention retained nrr", "kept"},
    {kRate, "occupancy occupied utilization utilisation", "full fuller fullest filled emptiest"},
    {kRate | kGood, "ontime punctuality punctual", "reliable"},
    {kRate | kGood, "uptime availability", ""},
    {kRate, "apr apy interest yield", "pays"},
    {kRate, "ctr clickthrough", ""},
    {kRate, "attainment", ""},
    {kAverage, "satisfaction csat rating rated", "satisfied happiest happier score"},
    {kAverage | kAlike, "nps score index roas roi aov arpu basket age tenure temperature speed",
     ""},
    {kAverage | kBad | kAlike, "cac cpa cpc cpm", "cost cheapest expensive"},
    {kDuration | kBad | kAverage | kAlike, "duration latency wait waiting transit",
     "long longer longest shorter shortest fast faster fastest slow slower slowest quick quicker "
     "quickest"},
    {kDuration | kBad | kAverage, "stay los", "long longer longest shorter shortest"},
    {kDuration | kBad | kVague, "time hour hr day minute min second sec ms",
     "long longer longest shorter shortest fast faster fastest slow slower slowest quick quicker "
     "quickest"},
    {kGood | kAlike, "saving saved recovered billable billed worked engagement watch listen", ""},
    {kChange,
     "change chg growth delta diff difference variance var yoy mom qoq wow increase lift uplift",
     ""},
    {kRate | kVague, "rate pct percent percentage ratio", ""},
    {kRate | kVague, "share mix proportion", ""},
    {kAverage | kVague, "avg average mean typical", ""},
    {kAverage, "median p50", ""},
    {kAverage, "max maximum peak", ""},
    {kAverage, "minimum", ""},
    {kAverage | kVague, "per", ""},
    {kCount | kVague, "count cnt number num n", "volume"},
    {kVague, "total sum", ""},
    {kVague, "amount amt value", ""},
    {kVague, "this current cy", ""},
});
static_assert(kTopicEntries.size() <= Topics().size());

const std::unordered_map<std::string, Vocabulary>& all_vocabulary() {
  static const auto words = [] {
    std::unordered_map<std::string, Vocabulary> all;
    for (std::size_t topic = 0; topic < kTopicEntries.size(); ++topic) {
      const TopicEntry& entry = kTopicEntries.at(topic);
      for (const std::string& name : split(entry.names, ' ')) {
        Vocabulary& known = all[search::stem(name)];
        known.is_of.set(topic);
        if ((entry.traits & kAlike) == 0) known.names.set(topic);
        known.traits |= entry.traits;
      }
      for (const std::string& hint : split(entry.hints, ' ')) {
        if (!hint.empty()) all[search::stem(hint)].suggests.set(topic);
      }
    }
    return all;
  }();
  return words;
}

}  // namespace

const Vocabulary& vocabulary_of(std::string_view stem) {
  static const Vocabulary unknown;
  const auto found = all_vocabulary().find(std::string(stem));
  return found == all_vocabulary().end() ? unknown : found->second;
}

std::optional<PhysicalUnit> physical_unit(std::string_view word) {
  static const auto units = [] {
    constexpr auto kFamilies = std::to_array<std::pair<PhysicalUnit, std::string_view>>({
        {{1, 1}, "ms millisecond milliseconds"},
        {{1, 1e3}, "sec secs second seconds"},
        {{1, 6e4}, "min mins minute minutes"},
        {{1, 36e5}, "hr hrs hour hours"},
        {{1, 864e5}, "day days"},
        {{1, 6048e5}, "weeks"},
        {{2, 1}, "kwh"},
        {{2, 1e3}, "mwh"},
        {{2, 1e6}, "gwh"},
        {{2, 1e9}, "twh"},
        {{3, 1}, "kw kilowatt kilowatts"},
        {{3, 1e3}, "mw megawatt megawatts"},
        {{3, 1e6}, "gw gigawatt gigawatts"},
        {{4, 1}, "grams"},
        {{4, 1e3}, "kg kilograms kilos"},
        {{4, 1e6}, "tonne tonnes"},
        {{5, 1}, "metres meters"},
        {{5, 1e3}, "km kilometres kilometers"},
        {{5, 1609.344}, "miles"},
        {{6, 1}, "bytes"},
        {{6, 1e3}, "kb"},
        {{6, 1e6}, "mb"},
        {{6, 1e9}, "gb"},
        {{6, 1e12}, "tb"},
    });
    std::unordered_map<std::string, PhysicalUnit> all;
    for (const auto& [unit, names] : kFamilies) {
      for (const std::string& name : split(names, ' ')) all[name] = unit;
    }
    return all;
  }();
  const auto found = units.find(std::string(word));
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace assay::reports::claims
