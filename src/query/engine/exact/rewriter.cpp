#include "query/engine/exact/rewriter.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::engine::exact {
namespace {

constexpr std::size_t kMaxRewrittenBytes = 4'000'000;

bool have_same_types(const Signature& a, const Signature& b) {
  return std::ranges::equal(a.arguments, b.arguments, {}, &Value::type_name, &Value::type_name);
}

}  // namespace

Site Site::plain() const {
  if (rewriter.checking_ != nullptr) return *this;
  if (!rewriter.plain_) {
    rewriter.plain_ = std::make_unique<Rewriter>(rewriter.statement_, rewriter.rule_);
    rewriter.plain_->checking_ = &rewriter;
  }
  return {node, operation, signature, facts, *rewriter.plain_};
}

std::string Site::whole() const {
  return with({});
}

std::string Site::operand(std::size_t index) const {
  return "(" + rewriter.text(node.children.at(index)) + ")";
}

std::string Site::with(std::map<std::size_t, std::string> replacements) const {
  for (auto& [index, text] : replacements) text = "(" + text + ")";
  return "(" + bare_with(replacements) + ")";
}

std::string Site::bare_with(const std::map<std::size_t, std::string>& replacements) const {
  return node.spliced([&](const Syntax& child) {
    const auto found = replacements.find(&child - node.children.data());
    if (found == replacements.end()) return rewriter.text(child);
    return child.kind == Syntax::Kind::kBrackets ? "(" + found->second + ")" : " " + found->second;
  });
}

std::string Site::checked(std::string_view value, std::string_view condition,
                          std::string_view alarm) const {
  if (rewriter.checking_ != nullptr) return std::string(value);
  // Each function in a check adds to the time that ClickHouse takes to plan the query.
  // One text may be analysed with several types, and its check must suit them all.
  const auto has_null = [](const Signature& each) {
    return each.result.is_nullable || std::ranges::any_of(each.arguments, &Value::is_nullable);
  };
  const bool is_never_null = operation != Operation::kConversion &&
                             operation != Operation::kArraySum &&
                             !rewriter.statement_.may_gain_nulls() &&
                             std::ranges::none_of(rewriter.statement_.signatures(facts), has_null);
  const std::string fails =
      is_never_null ? std::string(condition) : fmt::format("ifNull({}, 0)", condition);
  // throwIf() is never folded, and a constant must stay one for an index or a LIMIT to take it.
  const std::string zero = signature.is_constant
                               ? fmt::format("toUInt8(if({}, '{}', '0'))", fails, alarm)
                               : fmt::format("throwIf({}, '{}')", fails, alarm);
  const clickhouse::Type& type = result().type;
  if (!result().is_exact_number() && !result().is_temporal())
    return fmt::format("if({0}, {1}, {1})", zero, value);
  if (!result().is(Value::Kind::kInteger) || type.width >= 8)
    return fmt::format("({} + {})", value, zero);
  return fmt::format("to{}Int{}({} + {})", type.is_signed ? "" : "U", 8 * type.width, value, zero);
}

std::string Rewriter::text(const Syntax& node) {
  // Two calls of arrayJoin() multiply the rows, unless they are written alike.
  if (checking_ != nullptr && multiplies_rows(node)) return checking_->text(node);
  const TypedStatement::Facts* facts = statement_.facts(node);
  if (facts == nullptr) return node.spliced([this](const Syntax& child) { return text(child); });
  // The engine knows a GROUP BY key only in the very form that it has there.
  if (checking_ != nullptr && statement_.may_be_key(*facts)) return checking_->text(node);
  auto known = written_.find(&node);
  if (known == written_.end()) known = written_.emplace(&node, apply(node, *facts)).first;
  return known->second;
}

std::string Rewriter::apply(const Syntax& node, const TypedStatement::Facts& facts) {
  Rewritten chosen;
  for (const Signature& signature : statement_.signatures(facts)) {
    if (signature.arguments.empty()) continue;
    Rewritten made = rule_({node, operation_of(node), signature, facts, *this});
    if (made && chosen && made != chosen) {
      throw Error(ErrorCode::kQueryFailed,
                  fmt::format("One use of {} has several types, so its values cannot be checked.",
                              abbreviate(node.name)),
                  "Write the expression out for each column, in place of APPLY or a lambda.");
    }
    if (made) chosen = std::move(made);
  }
  if (!chosen) return node.spliced([this](const Syntax& child) { return text(child); });
  return within_size(" " + *chosen + " ");
}

std::optional<Site> Rewriter::lone_site(const Syntax& node) {
  const TypedStatement::Facts* facts = statement_.facts(node);
  if (facts == nullptr || statement_.may_be_key(*facts)) return std::nullopt;
  const auto all = statement_.signatures(*facts);
  const auto is_alike = [&](const Signature& each) { return have_same_types(each, all.front()); };
  if (all.empty() || !std::ranges::all_of(all, is_alike)) return std::nullopt;
  return Site{node, operation_of(node), all.front(), *facts, *this};
}

std::string kept_whole(std::string_view argument) {
  return fmt::format("identity({})", argument);
}

bool may_have_no_rows(const Syntax& call, bool has_groups) {
  if (call.name.ends_with("if") || call.clause("filter") != nullptr ||
      call.clause("frame") != nullptr)
    return true;
  return !has_groups && call.clause("over") == nullptr;
}

std::string within_size(std::string sql) {
  if (sql.size() <= kMaxRewrittenBytes) return sql;
  throw Error(ErrorCode::kTooLarge, "The statement's arithmetic is nested too deeply to check.",
              "Name its inner parts in a subquery, or compute in Float64.");
}

}  // namespace assay::engine::exact
