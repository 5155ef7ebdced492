#include "features/semantic/project/options.h"

#include "base/text.h"

namespace assay::semantic::project {
namespace {

// Those of Cube 1.7, and some that it has dropped.
constexpr auto kOptions = std::to_array<std::pair<Effect, std::string_view>>({
    {Effect::kRewrite, "queryRewrite queryTransformer"},
    {Effect::kAdmission, "contextToGroups contextToRoles contextToApiScopes"},
    {Effect::kGuard, "contextToAppId contextToOrchestratorId"},
    {Effect::kContext, "checkAuth checkAuthMiddleware extendContext"},
    {Effect::kDatabase, "driverFactory dbType"},
    {Effect::kUnknown, "repositoryFactory"},
    {Effect::kNone,
     "allowJsDuplicatePropsInSchema allowNodeRequire allowUngroupedWithoutPrimaryKey apiSecret "
     "apiSecrets basePath cacheAndQueueDriver canSwitchSqlUser checkSqlAuth compilerCacheSize "
     "contextToCubeStoreRouterId contextToDataSourceId dashboardAppPath dashboardAppPort devServer "
     "dialectFactory externalDbType externalDialectFactory externalDriverFactory fastReload "
     "gatewayPort gracefulShutdown http initApp jwt livePreview logger maxCompilerCacheKeepAlive "
     "orchestratorOptions pgSqlPort preAggregationsSchema processSubscriptionsInterval "
     "scheduledRefreshBatchSize scheduledRefreshConcurrency scheduledRefreshContexts "
     "scheduledRefreshTimeZones scheduledRefreshTimer schemaPath schemaVersion semanticLayerSync "
     "serverHeadersTimeout serverKeepAliveTimeout serverless sqlCache sqlPassword sqlPort "
     "sqlSuperUser sqlUser telemetry updateCompilerCacheKeepAlive webSockets webSocketsBasePath"},
});

std::optional<Effect> listed_effect(std::string_view name) {
  for (const auto& [effect, names] : kOptions) {
    if (is_among(split(names, ' '), replace_all(name, "_", ""))) return effect;
  }
  return std::nullopt;
}

}  // namespace

bool is_same_option(std::string_view a, std::string_view b) {
  return equals_ignoring_case(replace_all(a, "_", ""), replace_all(b, "_", ""));
}

bool is_known_option(std::string_view name) {
  return listed_effect(name).has_value();
}

Effect effect_of(std::string_view name) {
  return listed_effect(name).value_or(Effect::kUnknown);
}

}  // namespace assay::semantic::project
