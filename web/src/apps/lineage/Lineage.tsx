import { asText, listIn, type Pending, toggled, useApp, useLoaded } from "../../shell/host";
import { Await, Heading, Link, Notices, Select, Typed } from "../../shell/parts";
import { type Model, useWithColumns } from "../catalog/model";
import { Picker, WITH_ROWS } from "../catalog/search";
import { Graph, type Subgraph } from "./Graph";

interface Trace {
  edges: {
    source_model: string;
    source_column: string | null;
    target_model: string;
    target_column: string | null;
  }[];
  warnings: string[];
}

type Part = Subgraph & { seed: string; truncated: boolean; warnings: string[] };

function merged(parts: Part[]) {
  const unique = <Item,>(items: Item[], keyOf: (item: Item) => string) => [
    ...new Map(items.map((item) => [keyOf(item), item])).values(),
  ];
  const cut = parts.some((part) => part.truncated)
    ? ["Not every model is drawn. Choose fewer steps, and expand from there."]
    : [];
  return {
    seed: parts[0]?.seed ?? "",
    nodes: unique(
      parts.flatMap((part) => part.nodes),
      (node) => node.id,
    ),
    edges: unique(
      parts.flatMap((part) => part.edges),
      (edge) => `${edge.source} ${edge.target}`,
    ),
    warnings: [...cut, ...parts.flatMap((part) => (part.truncated ? [] : part.warnings))],
  };
}

function columnsOn(traces: Trace[], model: string, column: string) {
  const columns = new Map([[model, new Set([column])]]);
  for (const edge of traces.flatMap((trace) => trace.edges)) {
    for (const [name, own] of [
      [edge.source_model, edge.source_column],
      [edge.target_model, edge.target_column],
    ] as const)
      columns.set(name, new Set([...(columns.get(name) ?? []), ...(own ? [own] : [])]));
  }
  return columns;
}

function Steps({ title, trace }: { title: string; trace?: Trace }) {
  const end = (model: string, column: string | null) => (
    <>
      {model}
      {column && <strong>.{column}</strong>}
    </>
  );
  return (
    <>
      <h3>{title}</h3>
      {trace?.edges.length === 0 && <p className="quiet">Nothing</p>}
      <ul className="steps">
        {trace?.edges.map((edge, at) => (
          <li key={at}>
            {end(edge.source_model, edge.source_column)} →{" "}
            {end(edge.target_model, edge.target_column)}
          </li>
        ))}
      </ul>
      <Notices texts={trace?.warnings} />
    </>
  );
}

function Details({ name, traces }: { name: string; traces: Pending<Trace[]> }) {
  const { view, change } = useApp();
  const expanded = listIn(view.expanded);
  const expander = (direction: string, total: number, noun: string) => {
    const step = `${direction} ${name}`;
    return (
      <button
        className="button"
        disabled={total === 0}
        aria-pressed={expanded.includes(step)}
        onClick={() => change({ expanded: asText(toggled(expanded, step)) })}
      >
        {noun} ({total})
      </button>
    );
  };
  return (
    <aside className="panel details" aria-label="Selected model">
      <h2>
        <Link app="data_catalog" view={{ entity: name }}>
          {name}
        </Link>
      </h2>
      <Await pending={useWithColumns<Model>("get_model_details", { model_name: name })}>
        {(model) => (
          <>
            <p className="quiet brief">{model.description}</p>
            <div className="row">
              {expander("upstream", model.parent_count, "Parents")}
              {expander("downstream", model.child_count, "Children")}
            </div>
            <h3>Trace a column</h3>
            {model.columns.length ? (
              <Select
                label="Column"
                value={view.column}
                options={[["", "Choose one"], ...model.columns.map((column) => column.name)]}
                onChange={(column) => change({ column })}
              />
            ) : (
              <Typed
                label="Column"
                value={view.column}
                onChange={(column) => change({ column }, true)}
              />
            )}
            <Await pending={traces}>
              {([up, down]) => (
                <>
                  <Steps title="It comes from" trace={up} />
                  <Steps title="It feeds" trace={down} />
                </>
              )}
            </Await>
          </>
        )}
      </Await>
    </aside>
  );
}

function Explorer({ seed }: { seed: string }) {
  const { view, change, call } = useApp();
  const { direction, depth, layer, expanded, column } = view;
  const include_kinds = layer === "semantic" ? [] : WITH_ROWS;
  const graph = useLoaded(JSON.stringify([seed, direction, depth, layer, expanded]), async () => {
    const steps = listIn(expanded).map((step) => ({
      direction: step.split(" ")[0],
      model_name: step.slice(step.indexOf(" ") + 1),
    }));
    return merged(
      await Promise.all(
        [{ model_name: seed, direction, depth }, ...steps].map((args) =>
          call<Part>("get_model_subgraph", { ...args, include_kinds }),
        ),
      ),
    );
  });
  const selected = view.selected ?? graph.data?.seed ?? "";
  const traces = useLoaded(column && selected ? `${selected} ${column}` : "", () =>
    Promise.all(
      ["upstream", "downstream"].map((way) =>
        call<Trace>("get_column_lineage", {
          model_name: selected,
          column,
          direction: way,
          depth: 3,
        }),
      ),
    ),
  );
  return (
    <>
      <Heading title={view.title ?? seed} above={<Link app="model_lineage">← Another model</Link>}>
        <Select
          label="Direction"
          value={direction}
          options={[
            ["both", "Both ways"],
            ["upstream", "Upstream"],
            ["downstream", "Downstream"],
          ]}
          onChange={(value) => change({ direction: value })}
        />
        <Select
          label="Steps"
          value={depth}
          options={[1, 2, 3, 4, 5].map((n) => [String(n), n === 1 ? "1 step" : `${n} steps`])}
          onChange={(value) => change({ depth: value })}
        />
        <Select
          label="Layer"
          value={layer}
          options={[
            ["model", "Tables only"],
            ["semantic", "With metrics"],
          ]}
          onChange={(value) => change({ layer: value })}
        />
      </Heading>
      <Await pending={graph}>
        {(subgraph) => (
          <>
            <Notices texts={subgraph.warnings} />
            <div className="explorer">
              <Graph
                subgraph={subgraph}
                selected={selected}
                traced={
                  column && traces.data && !traces.isLoading
                    ? columnsOn(traces.data, selected, column)
                    : undefined
                }
                onSelect={(name) => change({ selected: name, column: undefined }, true)}
              />
              <Details key={selected} name={selected} traces={traces} />
            </div>
          </>
        )}
      </Await>
    </>
  );
}

export function Lineage() {
  const { view, change } = useApp();
  if (view.seed_model) return <Explorer key={view.seed_model} seed={view.seed_model} />;
  return (
    <>
      <Heading title="Model Lineage" />
      <Picker
        label="Find a model to start from"
        kinds={WITH_ROWS}
        onPick={({ name }) => change({ seed_model: name })}
      />
    </>
  );
}
