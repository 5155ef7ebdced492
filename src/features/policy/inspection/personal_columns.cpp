#include "features/policy/inspection/personal_columns.h"

#include <fmt/core.h>

#include "features/policy/inspection/ruled_tables.h"
#include "query/policy/enforcer.h"

namespace assay::policy {
namespace {

constexpr std::size_t kMostTablesNamed = 20;

// "homePhone2" and "Home phone 2" both give "_home_phone_".
std::string words_of_name(std::string_view name) {
  std::string words = "_";
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool starts_word = is_upper(name[at]) && at > 0 && !is_upper(name[at - 1]);
    if ((starts_word || !is_letter(name[at])) && !words.ends_with('_')) words += '_';
    if (is_letter(name[at])) words += name[at];
  }
  return to_lower(words.ends_with('_') ? words : words + '_');
}

bool looks_personal(std::string_view name) {
  const std::string words = words_of_name(name);
  const auto has_any = [&](std::string_view choices) {
    return std::ranges::any_of(split(choices, ' '), [&](const std::string& choice) {
      return words.find('_' + choice + '_') != std::string::npos;
    });
  };
  return has_any(
             "email e_mail phone telephone mobile_number ssn social_security passport national_id "
             "tax_id iban card_number account_number salary wage birth birthdate birthday dob "
             "first_name firstname last_name lastname surname full_name street home_address "
             "billing_address shipping_address ip_address password") &&
         // These tell of such a column, and do not hold its values.
         !has_any("is has count verified opt consent domain type at total avg");
}

// Such as "sales.customers: email, phone".
std::vector<std::string> unruled_columns(const Policy& policy, const warehouse::Source& source,
                                         const CallContext& context) {
  std::vector<std::string> found;
  const RuledTables tables(source, context);
  for (const engine::TableOutline& table : source.policy->ungoverned().outlines(context)) {
    std::vector<std::string> columns;
    for (const engine::ColumnDescription& column : table.columns) {
      if (looks_personal(column.name) && !tables.hides(policy, table.name, to_lower(column.name)))
        columns.push_back(column.name);
    }
    if (!columns.empty()) found.push_back(table.name.text() + ": " + join(columns, ", "));
  }
  return found;
}

}  // namespace

void point_to_personal_columns(const Policy& policy, const warehouse::Warehouse& warehouse,
                               toolkit::Findings& findings) {
  for (const warehouse::Source& source : warehouse.sources()) {
    if (!source.is_listed) continue;
    std::vector<std::string> found;
    try {
      found = unruled_columns(policy, source, warehouse.timed({}));
    } catch (const Error&) {
      continue;  // The source's own section says what is wrong with it.
    }
    if (found.empty()) continue;
    findings.section("Policy");
    findings.note(fmt::format(
        "These columns of the source {} look personal, and no rule in ASSAY_POLICY hides them:",
        source.name));
    for (std::size_t at = 0; at < std::min(found.size(), kMostTablesNamed); ++at)
      findings.note("  " + found[at]);
    if (found.size() > kMostTablesNamed)
      findings.note(fmt::format("  And those of {} more tables.", found.size() - kMostTablesNamed));
  }
}

}  // namespace assay::policy
