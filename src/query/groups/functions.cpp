#include "query/groups/functions.h"

#include <string>

#include "base/text.h"

namespace assay::groups {
namespace {

// Each has a space on both sides.
constexpr std::string_view kSummaries =
    " count sum avg min max uniq uniqexact median medianexact stddev stddev_pop stddev_samp "
    "stddevpop stddevsamp variance var_pop var_samp varpop varsamp ";
constexpr std::string_view kVettedSummaries =
    " quantile quantileexact quantileexactinclusive percentile_cont percentile_disc corr covar_pop "
    "covar_samp covarpop covarsamp avgweighted ";
constexpr std::string_view kScalars =
    " distinct and or not in is between like ilike case when then else from by as on for zone "
    "interval "
    "limit offset cast nullable decimal numeric varchar if multiif coalesce nullif ifnull isnull "
    "isnotnull assumenotnull greatest least abs sign round floor ceil ceiling trunc truncate sqrt "
    "pow power exp ln log log2 log10 div intdiv mod modulo divide multiply plus minus "
    "dividedecimal multiplydecimal width_bucket widthbucket lower upper length concat substr "
    "substring left right trim ltrim rtrim btrim replace replaceall split_part position "
    "startswith endswith empty notempty extract date_part date_trunc datetrunc date_bin datediff "
    "date_diff dateadd date_add age date year quarter month day hour now today yesterday to_char "
    "to_date to_timestamp formatdatetime make_date makedate makedate32 adddays addmonths "
    "subtractdays subtractmonths ";

bool lists(std::string_view names, std::string_view name) {
  return !name.empty() && !contains(name, ' ') &&
         names.find(" " + std::string(name) + " ") != std::string_view::npos;
}

}  // namespace

bool is_summary(std::string_view name) {
  return lists(kSummaries, name);
}

bool is_vetted_summary(std::string_view name) {
  return lists(kVettedSummaries, name);
}

bool is_scalar(std::string_view written) {
  // ClickHouse's conversions and parts of dates, such as toStartOfMonth. topK is none.
  return (written.size() > 2 && written.starts_with("to") && is_upper(written[2])) ||
         lists(kScalars, to_lower(written));
}

}  // namespace assay::groups
