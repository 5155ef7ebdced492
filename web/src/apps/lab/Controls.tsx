import { type ReactNode, useEffect, useState } from "react";
import { cellText } from "../../format";
import { asText, listIn, useApp, useTool } from "../../shell/host";
import { Await, Select, Typed } from "../../shell/parts";
import type { Found } from "../catalog/search";
import { type Fields, type Filter, isComplete } from "./question";

const GRAINS = ["hour", "day", "week", "month", "quarter", "year"];
const AGGREGATES: [string, string][] = [
  ["sum", "Sum"],
  ["avg", "Average"],
  ["median", "Median"],
  ["min", "Least"],
  ["max", "Greatest"],
  ["distinct", "Distinct"],
];
const OPERATORS: [string, string][] = [
  ["=", "is"],
  ["!=", "is not"],
  [">", ">"],
  [">=", "≥"],
  ["<", "<"],
  ["<=", "≤"],
  ["ilike", "is like"],
  ["is null", "is null"],
  ["is not null", "is not null"],
];

/** One of the view's lists: a row for each item, and a menu to add one. */
function List<Item>({
  name,
  title,
  adding,
  options,
  make,
  children,
}: {
  name: string;
  title: string;
  adding: string;
  options: (string | [string, string])[];
  make: (choice: string) => Item;
  children: (item: Item, set: (item: Item) => void) => ReactNode;
}) {
  const { view, change } = useApp();
  const items = listIn<Item>(view[name]);
  // An order may name a column that is no longer there.
  const save = (next: Item[]) => change({ [name]: asText(next), order_by: undefined });
  return (
    <fieldset>
      <legend>{title}</legend>
      {items.map((item, at) => (
        <div className="item" key={at}>
          <div>
            {children(item, (next) =>
              save(items.map((each, index) => (index === at ? next : each))),
            )}
          </div>
          <button
            className="control"
            aria-label={`Remove from ${title}`}
            onClick={() => save(items.filter((_, index) => index !== at))}
          >
            ✕
          </button>
        </div>
      ))}
      {options.length > 0 && (
        <Select
          label={adding}
          value=""
          options={[["", `+ ${adding}`], ...options]}
          onChange={(choice) => save([...items, make(choice)])}
        />
      )}
    </fieldset>
  );
}

function Slicers({ fields, can_filter }: Fields) {
  const { view } = useApp();
  const useOf = (name: string) => fields.find((field) => field.name === name)?.use;
  const names = fields.map((field) => field.name);
  const parted = (dimension: string) =>
    new RegExp(`^(.*)__(${GRAINS.join("|")})$`).exec(dimension)?.slice(1) ?? [dimension];
  const grouped = listIn(view.dimensions).map((dimension) => parted(dimension)[0]);
  return (
    <>
      {view.table && (
        <List
          name="measures"
          title="Measures"
          adding="Add a measure"
          options={[["count", "Count of rows"], ...names]}
          make={(name) =>
            name === "count" ? name : `${useOf(name) === "number" ? "sum" : "distinct"}:${name}`
          }
        >
          {(measure, set) => {
            const column = measure.slice(measure.indexOf(":") + 1);
            if (measure === "count") return <span>Count of rows</span>;
            return (
              <>
                <span>{column}</span>
                <Select
                  label={`Aggregate of ${column}`}
                  value={measure.split(":")[0]}
                  options={AGGREGATES.slice(useOf(column) === "number" ? 0 : 3)}
                  onChange={(kind) => set(`${kind}:${column}`)}
                />
              </>
            );
          }}
        </List>
      )}
      <List
        name="dimensions"
        title="Group by"
        adding="Add a dimension"
        options={names.filter((name) => !grouped.includes(name))}
        make={(name) => (useOf(name) === "time" ? `${name}__month` : name)}
      >
        {(dimension, set) => {
          const [name, grain] = parted(dimension);
          return (
            <>
              <span>{name}</span>
              {grain && (
                <Select
                  label={`Grain of ${name}`}
                  value={grain}
                  options={GRAINS}
                  onChange={(next) => set(`${name}__${next}`)}
                />
              )}
            </>
          );
        }}
      </List>
      {can_filter && (
        <List<Filter>
          name="filters"
          title="Filters"
          adding="Add a filter"
          options={names}
          make={(field) => ({ field, op: useOf(field) === "time" ? ">=" : "=" })}
        >
          {(filter, set) => (
            <>
              <span>{filter.field}</span>
              <Select
                label={`Test of ${filter.field}`}
                value={filter.op}
                options={OPERATORS}
                onChange={(op) => set({ ...filter, op })}
              />
              {Array.isArray(filter.value) && (
                <small>{filter.value.map(cellText).join(", ")}</small>
              )}
              {!filter.op?.startsWith("is ") && !Array.isArray(filter.value) && (
                <Typed
                  type={useOf(filter.field) === "time" ? "date" : "text"}
                  label={
                    filter.op === "ilike"
                      ? "Pattern, with % for anything"
                      : `Value of ${filter.field}`
                  }
                  value={cellText(filter.value ?? "")}
                  onChange={(value) => set({ ...filter, value: value || undefined })}
                />
              )}
              {view.metrics && filter.op === "!=" && (
                <small className="quiet">Rows where it is null are left out too.</small>
              )}
              {!isComplete(filter) && (
                <small className="quiet">Not applied until it has a value.</small>
              )}
            </>
          )}
        </List>
      )}
    </>
  );
}

function Metrics() {
  const chosen = listIn(useApp().view.metrics);
  const others =
    useTool<Found>("catalog_search_tool", { entity_types: ["metric"], limit: 200 }).data?.hits ??
    [];
  return (
    <List
      name="metrics"
      title="Metrics"
      adding="Add a metric"
      options={others.map((hit) => hit.name).filter((name) => !chosen.includes(name))}
      make={(name) => name}
    >
      {(name) => <span>{name}</span>}
    </List>
  );
}

function Editor({ sql }: { sql: string }) {
  const { change } = useApp();
  const [text, setText] = useState(sql);
  useEffect(() => setText(sql), [sql]);
  return (
    <fieldset>
      <legend>Query</legend>
      <textarea
        className="input"
        aria-label="Query"
        rows={14}
        spellCheck={false}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) =>
          event.key === "Enter" && (event.ctrlKey || event.metaKey) && change({ sql: text })
        }
      />
      <button
        className="button primary"
        disabled={text === sql || !text.trim()}
        onClick={() => change({ sql: text })}
      >
        Run
      </button>
    </fieldset>
  );
}

export function Controls() {
  const { table, source, metrics, sql } = useApp().view;
  const pending = useTool<Fields>(
    "get_explorable_fields",
    !sql && { table, source, metrics: listIn(metrics).slice(0, 1) },
  );
  return (
    <aside className="panel controls" aria-label="Question">
      {sql ? <Editor sql={sql} /> : metrics && <Metrics />}
      <Await pending={pending}>{(fields) => <Slicers {...fields} />}</Await>
    </aside>
  );
}
