import type { ReactNode } from "react";
import { cellText, count, full, instant } from "../../format";
import { Cell, type Rows, RowTable, Table } from "../../shell/data";
import { useApp, useTool } from "../../shell/host";
import {
  Await,
  Badge,
  Code,
  Empty,
  Heading,
  Link,
  Notices,
  Problem,
  useTab,
} from "../../shell/parts";
import { type Model, type Paged, useWithColumns } from "./model";

interface Described extends Paged {
  column_stats?: Record<
    string,
    { ndv?: number; null_pct?: number; min?: unknown; max?: unknown; top?: { value: unknown }[] }
  >;
  stats_rows?: number;
  stats_are_partial?: boolean;
  freshness?: { rows: number | null; rows_is_estimate: boolean; last_synced: string | null };
}

const toneOf = (status?: string) =>
  /^(ok|pass|success)$/.test(status ?? "")
    ? "good"
    : status && status !== "unknown"
      ? "bad"
      : undefined;

function Columns({ model, live }: { model: Model; live?: Described }) {
  const stats = live?.column_stats ?? {};
  const hasStats = Object.keys(stats).length > 0;
  const columns = (live ?? model).columns;
  const hasDocs = columns.some((column) => column.description);
  const numeric = (label: string) => (
    <th key={label} className="numeric">
      {label}
    </th>
  );
  if (columns.length === 0) return <Empty title="No columns are known" />;
  return (
    <>
      {live?.stats_are_partial && (
        <p className="quiet">
          The counts and values are those of the first {count(live.stats_rows ?? 0, "row")} only.
        </p>
      )}
      <Table
        head={[
          "Column",
          "Type",
          ...(hasDocs ? ["Description"] : []),
          ...(hasStats ? [numeric("Distinct"), numeric("Null, %"), "Values"] : []),
        ]}
      >
        {columns.map(({ name, type, description }) => {
          const { ndv, null_pct, min, max, top = [] } = stats[name] ?? {};
          return (
            <tr key={name}>
              <td>
                <strong>{name}</strong>
              </td>
              <td className="quiet">{type}</td>
              {hasDocs && <td className="prose">{description}</td>}
              {hasStats && (
                <>
                  <Cell value={ndv} />
                  <Cell value={null_pct} />
                  <td>
                    {min === undefined
                      ? top
                          .slice(0, 3)
                          .map(({ value }) => cellText(value))
                          .join(", ")
                      : `${cellText(min)} to ${cellText(max)}`}
                  </td>
                </>
              )}
            </tr>
          );
        })}
      </Table>
    </>
  );
}

function Sample({ model: { table, source } }: { model: Model }) {
  return (
    <Await pending={useTool<Rows>("get_sample_data", { table, source, limit: 20 })}>
      {(result) =>
        result.rows.length ? <RowTable result={result} /> : <Empty title="The table has no rows" />
      }
    </Await>
  );
}

function Tests({ model: { health, tests, test_count } }: { model: Model }) {
  const failing = health?.tests.failing ?? [];
  const others = tests.filter(
    (test) => !failing.some((each) => each.test === test.name && each.column === test.column),
  );
  const { passed = 0, not_run = 1, warned = 0, failed = 0 } = health?.tests ?? {};
  // Only the failures are named, so one of the rest is known only when they all agree.
  const rest =
    passed === 0 && warned + failed === failing.length
      ? "not run"
      : not_run === 0 && warned + failed === failing.length
        ? "pass"
        : undefined;
  if (failing.length + tests.length === 0) return <Empty title="It has no tests" />;
  return (
    <>
      <Table head={["Test", "Column", "Result"]}>
        {failing.map(({ test, column, status, failures }, at) => (
          <tr key={at}>
            <td>{test}</td>
            <td>{column}</td>
            <td>
              <Badge tone="bad">{status}</Badge> {failures !== null && count(failures, "row")}
            </td>
          </tr>
        ))}
        {others.map(({ name, column }, at) => (
          <tr key={`other ${at}`}>
            <td>{name}</td>
            <td>{column}</td>
            <td>
              <Badge tone={rest === "pass" ? "good" : undefined}>{rest}</Badge>
            </td>
          </tr>
        ))}
      </Table>
      {test_count > tests.length && (
        <p className="quiet">
          These are {tests.length} of {test_count}.
        </p>
      )}
    </>
  );
}

function Neighbours({ model }: { model: Model }) {
  const used =
    useTool<{ dashboards: { slug: string; name: string }[] }>(
      "dashboard_dependents",
      !!model.table && { object: model.table },
    ).data?.dashboards ?? [];
  const panel = (title: string, total: number, links: ReactNode[]) => (
    <section className="panel links">
      <h2>{title}</h2>
      {total ? links : <span className="quiet">None</span>}
      {total > links.length && <span className="quiet">and {total - links.length} more</span>}
    </section>
  );
  const models = (names: string[]) =>
    names.map((entity) => (
      <Link key={entity} app="data_catalog" view={{ entity }}>
        {entity}
      </Link>
    ));
  return (
    <div className="pair">
      {panel("Reads", model.parent_count, models(model.parents))}
      {panel("Read by", model.child_count, models(model.children))}
      {panel(
        "Dashboards",
        used.length,
        used.map(({ slug, name }) => (
          <Link key={slug} app="dashboard" view={{ slug }}>
            {name}
          </Link>
        )),
      )}
    </div>
  );
}

function Standing({ model: { health }, live }: { model: Model; live?: Described }) {
  const { rows, rows_is_estimate, last_synced } = live?.freshness ?? {};
  const tests = health?.tests;
  const loaded = health?.freshness?.max_loaded_at ?? last_synced;
  const cards: [string, ReactNode, ReactNode?][] = [
    ["Rows", typeof rows === "number" && (rows_is_estimate ? "about " : "") + full(rows)],
    [
      "Last loaded",
      loaded && instant(loaded),
      <Badge tone={toneOf(health?.freshness?.status)}>{health?.freshness?.status}</Badge>,
    ],
    [
      "Last run",
      health && (health.last_run ? instant(health.last_run.at) : "Not known"),
      <Badge tone={toneOf(health?.last_run?.status)}>{health?.last_run?.status}</Badge>,
    ],
    [
      "Tests",
      tests && `${tests.passed} passed`,
      tests &&
        Object.entries({ failed: tests.failed, warned: tests.warned, "not run": tests.not_run })
          .flatMap(([word, n]) => (n ? `${n} ${word}` : []))
          .join(", "),
    ],
  ];
  return (
    <>
      <dl className="cards">
        {cards.map(
          ([label, value, hint]) =>
            value && (
              <div className="card" key={label}>
                <dt>{label}</dt>
                <dd className="value">{value}</dd>
                <dd className="hint">{hint}</dd>
              </div>
            ),
        )}
      </dl>
      <Notices
        texts={health?.stale_sources.map(
          ({ name, status }) => `Its source ${name} is stale (${status}).`,
        )}
      />
    </>
  );
}

function Body({ model }: { model: Model }) {
  const mayQuery = useApp().viewer.role !== "viewer" && model.table !== null;
  const live = useWithColumns<Described>(
    "describe_table",
    model.table !== null && { table: model.table, source: model.source },
  );
  const { tab, tabs } = useTab([
    "Columns",
    ...(mayQuery ? ["Sample"] : []),
    ...(model.health ? ["Tests"] : []),
    "Related",
    ...(model.sql ? ["SQL"] : []),
  ]);
  return (
    <>
      <div className="row">
        <Badge tone={toneOf(model.health?.status)}>
          {model.health?.status !== "unknown" && model.health?.status}
        </Badge>
        {[...new Set([model.kind, model.materialized, model.tier, ...model.tags])].map((word) => (
          <Badge key={word}>{word}</Badge>
        ))}
        <span className="quiet">{[model.table, model.owner].filter(Boolean).join(" · ")}</span>
      </div>
      {model.description && <p className="lede">{model.description}</p>}
      <Standing model={model} live={live.data} />
      {tabs}
      {tab === "Columns" && (
        <>
          <Problem error={live.error} />
          <Notices texts={live.data?.warnings} />
          <Columns model={model} live={live.data} />
        </>
      )}
      {tab === "Sample" && <Sample model={model} />}
      {tab === "Tests" && <Tests model={model} />}
      {tab === "Related" && <Neighbours model={model} />}
      {tab === "SQL" && <Code>{model.sql ?? ""}</Code>}
    </>
  );
}

export function Profile({ name, back }: { name: string; back: ReactNode }) {
  const pending = useWithColumns<Model>("get_model_details", { model_name: name });
  const { table, source } = pending.data ?? {};
  const mayQuery = useApp().viewer.role !== "viewer";
  return (
    <>
      <Heading title={name} above={back}>
        {pending.data && (
          <Link className="button" app="model_lineage" view={{ seed_model: name }}>
            Lineage
          </Link>
        )}
        {table && mayQuery && (
          <Link
            className="button primary"
            app="metric_lab"
            view={{ table, source: source ?? undefined }}
          >
            Explore
          </Link>
        )}
      </Heading>
      <Await pending={pending}>{(model) => <Body model={model} />}</Await>
    </>
  );
}
