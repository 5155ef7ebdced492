import { useState } from "react";
import { csvName, toCsv } from "../../csv";
import { count, words } from "../../format";
import { figure, Plot, RowTable } from "../../shell/data";
import { asText, useAction, useApp, useTool } from "../../shell/host";
import {
  Await,
  Code,
  Dialog,
  Empty,
  Field,
  Heading,
  Link,
  Notices,
  Select,
  useTab,
} from "../../shell/parts";
import { Picker, WITH_ROWS } from "../catalog/search";
import { Controls } from "./Controls";
import { Pivot } from "./Pivot";
import { conditionsOf, type Explored, type Question, questionOf } from "./question";

const TYPES: [string, string][] = [
  ["auto", "Automatic"],
  ["line", "Line"],
  ["area", "Area"],
  ["bar", "Bars"],
  ["pie", "Pie"],
  ["scatter", "Scatter"],
  ["heatmap", "Heatmap"],
];

function Picture({ result, title }: { result: Explored; title: string }) {
  if (result.chart?.chart_type === "numberDisplay")
    return (
      <dl className="cards">
        {result.columns.map((name, at) => (
          <div className="card" key={at}>
            <dt>{words(name)}</dt>
            <dd className="value">{figure(result.rows[0]?.[at]) || "no value"}</dd>
          </div>
        ))}
      </dl>
    );
  return result.drawing ? (
    <>
      <Plot data={result.drawing} title={title} />
      <Notices texts={result.notices} />
    </>
  ) : (
    <Empty title="This cannot be drawn">{result.notices?.join(" ")}</Empty>
  );
}

function Save({
  result,
  suggested,
  onClose,
}: {
  result: Explored;
  suggested: string;
  onClose: () => void;
}) {
  const { call, host, view } = useApp();
  const [title, setTitle] = useState(suggested);
  const [notes, setNotes] = useState("");
  const { run, ...action } = useAction();
  const save = () =>
    run(async () => {
      const { report_id } = await call<{ report_id: string }>("save_exploration", {
        result_id: result.result_id,
        ...result.chart,
        title,
        notes: `${conditionsOf(questionOf(view))}\n\n${notes}`,
      });
      host.go({ app: "report_studio", view: { report: report_id } });
    });
  return (
    <Dialog title="Save as a report" action="Save" {...action} onClose={onClose} onConfirm={save}>
      <Field label="Title" value={title} onChange={setTitle} />
      <Field label="A note below the chart" value={notes} onChange={setNotes} />
    </Dialog>
  );
}

function Bench({ question }: { question: Question }) {
  const { view, change, host, viewer } = useApp();
  const pending = useTool<Explored>("explore", { ...question, chart_type: view.chart ?? "auto" });
  const { tab, tabs } = useTab(["Chart", "Table", "Pivot", "SQL"]);
  const [isSaving, setSaving] = useState(false);
  const subject = question.metrics.join(", ") || question.table || "Query";
  const title =
    view.title ??
    words(
      subject +
        (question.dimensions.length
          ? ` by ${question.dimensions.map((name) => name.split(".").at(-1)?.replace("__", " ")).join(" and ")}`
          : ""),
    );
  const ready = pending.isLoading ? undefined : pending.data;
  return (
    <>
      <Heading
        title={view.title ?? subject}
        above={<Link app="metric_lab">← Another metric or table</Link>}
      >
        <button
          className="button"
          disabled={!ready}
          onClick={() => ready && host.download(csvName(title), "text/csv", toCsv(ready))}
        >
          Download CSV
        </button>
        <button className="button primary" disabled={!ready?.chart} onClick={() => setSaving(true)}>
          Save as a report
        </button>
      </Heading>
      <div className="split wide">
        <Controls />
        <section className="panel">
          <div className="row apart">
            {tabs}
            {tab === "Chart" && (
              <Select
                label="Chart type"
                value={view.chart}
                options={TYPES}
                onChange={(chart) => change({ chart })}
              />
            )}
          </div>
          <Await pending={pending}>
            {(result) => (
              <>
                <Notices
                  texts={
                    result.truncated
                      ? [
                          `Only the first ${count(result.row_count, "row")} are here, so this is not the whole answer.`,
                          ...result.warnings.filter((text) => !/max_rows|limit/.test(text)),
                        ]
                      : result.warnings
                  }
                />
                {result.row_count === 0 && tab !== "SQL" ? (
                  <Empty title="No rows">Loosen the filters.</Empty>
                ) : tab === "Chart" ? (
                  <Picture result={result} title={title} />
                ) : tab === "Table" ? (
                  <RowTable result={result} />
                ) : tab === "Pivot" ? (
                  ready && <Pivot key={result.result_id} question={question} result={result} />
                ) : (
                  <>
                    <Code>{result.sql}</Code>
                    {question.table && viewer.role !== "viewer" && (
                      <Link
                        className="button"
                        app="metric_lab"
                        view={{
                          sql: result.sql.replace(/\s+LIMIT \d+$/, ""),
                          source: question.source,
                        }}
                      >
                        Edit as SQL
                      </Link>
                    )}
                  </>
                )}
                <p className="quiet receipt">
                  {count(result.row_count, "row")} · receipt {result.result_id}
                </p>
              </>
            )}
          </Await>
        </section>
      </div>
      {isSaving && ready && (
        <Save result={ready} suggested={title} onClose={() => setSaving(false)} />
      )}
    </>
  );
}

export function Lab() {
  const { view, host, viewer } = useApp();
  const question = questionOf(view);
  if (question.sql || question.table || question.metrics.length)
    return <Bench question={question} />;
  const mayQuery = viewer.role !== "viewer";
  return (
    <>
      <Heading title="Metric Lab">
        {mayQuery && (
          <Link className="button" app="metric_lab" view={{ sql: "SELECT 1 AS n" }}>
            Write SQL
          </Link>
        )}
      </Heading>
      <Picker
        label={mayQuery ? "Find a metric or a table" : "Find a metric"}
        kinds={["metric", ...(mayQuery ? WITH_ROWS : [])]}
        start={view.query}
        onPick={({ kind, name, table, source }) =>
          host.go({
            app: "metric_lab",
            view:
              kind === "metric"
                ? { metrics: asText([name]) }
                : { table: table ?? name, source: source ?? undefined },
          })
        }
      />
    </>
  );
}
