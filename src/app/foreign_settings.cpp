#include "app/foreign_settings.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace assay::app {

void check_foreign_limits(const Settings& settings, std::span<const config::Layer> layers) {
  const auto value_of = [&](const std::string& variable) {
    for (const config::Layer& layer : layers) {
      const auto found = layer.values.find(variable);
      const auto* text =
          found == layer.values.end() ? nullptr : std::get_if<std::string>(&found->second);
      if (text != nullptr && !text->empty()) return to_lower(trim(*text));
    }
    return std::string();
  };
  const auto refuse_if = [](bool holds, const char* message, const char* hint) {
    if (holds) throw Error(ErrorCode::kInvalidArgument, message, hint);
  };
  const bool is_clickhouse = settings.profile == "clickhouse";
  refuse_if(is_clickhouse && !value_of("MCP_MIDDLEWARE_MODULE").empty(),
            "MCP_MIDDLEWARE_MODULE is set, and assay runs no Python middleware.",
            "Unset it. ASSAY_DATABASES limits what is read, and the audit log records each call.");
  refuse_if(is_clickhouse && settings.transport != "stdio" &&
                !value_of("FASTMCP_SERVER_AUTH").empty() &&
                settings.serving.sign_in.jwks_url.empty(),
            "FASTMCP_SERVER_AUTH is set, and of its providers assay has only the JWT verifier.",
            "Set ASSAY_JWT_JWKS_URL, ASSAY_JWT_ISSUER and ASSAY_JWT_AUDIENCE for your provider.");
  refuse_if(
      value_of("WAREHOUSE_AUTH") == "pg",
      "WAREHOUSE_AUTH is pg, and assay does not sign people in with their database passwords.",
      "Unset it, and give each a database role: `assay user add EMAIL --database-role ROLE`.");
  const char* use_a_provider =
      "Unset it, and sign people in with `assay user add`, or with JWTs from your provider.";
  refuse_if(!is_one_of(value_of("WAREHOUSE_GOOGLE_ONLY"), {"", "0", "false", "no", "off"}),
            "WAREHOUSE_GOOGLE_ONLY is set, and assay has no Google sign-in: the shared password "
            "would work.",
            use_a_provider);
  refuse_if(!value_of("WAREHOUSE_GOOGLE_HD").empty(),
            "WAREHOUSE_GOOGLE_HD is set, and assay has no Google sign-in to keep to that domain.",
            use_a_provider);
  refuse_if(!is_one_of(value_of("MCP_SURFACE_PROFILE"), {"", "internal_full"}),
            "MCP_SURFACE_PROFILE is set, and assay has no such profiles.",
            "Unset it. ASSAY_DATABASES limits what is read, and roles what may be called.");
}

void convert_foreign_units(config::Layer& layer) {
  const auto found = layer.values.find("WAREHOUSE_STMT_TIMEOUT_MS");
  if (found == layer.values.end() || trim(std::get<std::string>(found->second)).empty()) return;
  const auto milliseconds = parse_number<std::uint32_t>(trim(std::get<std::string>(found->second)));
  if (milliseconds.value_or(0) == 0)
    throw Error(ErrorCode::kInvalidArgument,
                "WAREHOUSE_STMT_TIMEOUT_MS must be a whole number of milliseconds, above 0.");
  layer.values.try_emplace("ASSAY_QUERY_TIMEOUT",
                           fmt::format("{}", milliseconds.value_or(0) / 1000.0));
}

}  // namespace assay::app
