import { count, full } from "../../format";
import { asText, listIn, toggled, useApp, useTool } from "../../shell/host";
import { Await, Badge, Empty, Heading, Link, Notices, Typed } from "../../shell/parts";
import { MetricProfile } from "./MetricProfile";
import { Profile } from "./Profile";
import type { Found } from "./search";

const FACETS = {
  entity_types: "Kind",
  module: "Module",
  tier: "Tier",
  owner: "Owner",
  tags: "Tags",
};
const LISTS = ["entity_types", "tags"];

function Facets({ facets }: Pick<Found, "facets">) {
  const { view, change } = useApp();
  return (
    <aside className="facets" aria-label="Filters">
      {Object.entries(FACETS).map(([key, label]) => {
        const isList = LISTS.includes(key);
        const chosen = isList ? listIn(view[key]) : [view[key] ?? ""].filter(Boolean);
        const counted = facets[key] ?? [];
        const values = [
          ...chosen
            .filter((value) => !counted.some((each) => each.value === value))
            .map((value) => ({ value, count: 0 })),
          ...counted,
        ];
        const pick = (value: string) =>
          change({
            [key]: isList
              ? asText(toggled(chosen, value))
              : view[key] === value
                ? undefined
                : value,
            page_token: undefined,
          });
        return (
          values.length > 0 && (
            <details key={key} open={chosen.length > 0 || (innerWidth > 760 && key !== "tags")}>
              <summary>{label}</summary>
              <div>
                {values.map(({ value, count: n }) => (
                  <button
                    key={value}
                    aria-pressed={chosen.includes(value)}
                    onClick={() => pick(value)}
                  >
                    <span>{value}</span>
                    <span className="quiet">{full(n)}</span>
                  </button>
                ))}
              </div>
            </details>
          )
        );
      })}
    </aside>
  );
}

function Search() {
  const { view, change } = useApp();
  const { query, module, tier, owner, page_token } = view;
  const pending = useTool<Found>("catalog_search_tool", {
    query,
    module,
    tier,
    owner,
    page_token,
    tags: listIn(view.tags),
    entity_types: listIn(view.entity_types),
  });
  return (
    <>
      <Heading title="Data Catalog">
        <Typed
          label="Search tables, columns and metrics"
          value={query}
          onChange={(text) => change({ query: text, page_token: undefined }, true)}
        />
      </Heading>
      <Await pending={pending}>
        {({ hits, facets, total, next_page_token, warnings }) => (
          <div className="split">
            <Facets facets={facets} />
            <div>
              <Notices texts={warnings} />
              {hits.length === 0 ? (
                <Empty title="Nothing matches">Try other words, or fewer filters.</Empty>
              ) : (
                <p className="quiet" role="status">
                  {count(total, "result")}
                </p>
              )}
              <div className="hits">
                {hits.map((hit) => (
                  <Link
                    key={hit.kind + hit.name}
                    app="data_catalog"
                    view={{
                      ...view,
                      entity: hit.name,
                      entity_type: hit.kind === "metric" ? "metric" : undefined,
                    }}
                  >
                    <span className="row">
                      <strong>{hit.name}</strong>
                      <Badge>{hit.kind}</Badge>
                      <Badge>{hit.tier}</Badge>
                    </span>
                    {hit.description && <span>{hit.description}</span>}
                    <span className="quiet">
                      {[
                        hit.module,
                        hit.kind !== "metric" &&
                          hit.column_count > 0 &&
                          count(hit.column_count, "column"),
                        hit.test_count > 0 && count(hit.test_count, "test"),
                        hit.owner,
                      ]
                        .filter(Boolean)
                        .join(" · ")}
                    </span>
                  </Link>
                ))}
              </div>
              {next_page_token && (
                <button
                  className="button more"
                  onClick={() => [change({ page_token: next_page_token }), scrollTo(0, 0)]}
                >
                  Next
                </button>
              )}
            </div>
          </div>
        )}
      </Await>
    </>
  );
}

export function Catalog() {
  const { view } = useApp();
  if (!view.entity) return <Search />;
  const back = (
    <Link
      app="data_catalog"
      view={{
        ...view,
        entity: undefined,
        entity_type: undefined,
        etype: undefined,
        tab: undefined,
      }}
    >
      ← Catalog
    </Link>
  );
  const Page = (view.entity_type ?? view.etype) === "metric" ? MetricProfile : Profile;
  return <Page key={view.entity} name={view.entity} back={back} />;
}
