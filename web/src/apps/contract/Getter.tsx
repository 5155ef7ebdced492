// One getter: its form, its value, and its history.
import { useEffect, useMemo, useState } from "react";
import { instant } from "../../format";
import { Plot, RowTable } from "../../shell/data";
import { asText, listIn, useApp, useTool } from "../../shell/host";
import { Await, Code, Field, Notices, Select } from "../../shell/parts";
import { declared, type Entry, scaled, shown } from "./abi";

export interface Reading {
  signature: string;
  block: number;
  timestamp: string;
  value: unknown;
  result_id: string;
  args: string[];
}

interface History {
  type: string;
  result_id: string;
  warnings: string[];
  points: {
    block: number;
    timestamp: string | null;
    value: string | number | null;
    status: string;
  }[];
}

const SPANS: [string, string][] = [
  ["", "No history"],
  ["1d", "Last day"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
  ["1y", "Last year"],
  ["all", "Since deployment"],
];

function Trend({ history, title }: { history: History; title: string }) {
  const isNumber = /^u?(int|fixed)[\dx]*$/.test(history.type);
  const drawing = useMemo(
    () => ({
      xAxis: { type: "time" as const },
      yAxis: { type: "value" as const },
      series: [
        {
          type: "line",
          name: title,
          data: history.points.flatMap(({ timestamp, value }) =>
            timestamp ? [[Date.parse(timestamp), value]] : [],
          ),
        },
      ],
    }),
    [history],
  );
  const rows = history.points.map(({ block, timestamp, value, status }) => [
    status === "ok" ? value : status,
    String(block),
    timestamp && instant(timestamp),
  ]);
  return (
    <>
      <Notices texts={history.warnings.filter((text) => !text.startsWith("It starts at"))} />
      {isNumber && <Plot data={drawing} title={title} />}
      <RowTable
        result={{
          columns: ["value", "block", "time"],
          types: [isNumber ? "Decimal" : "", "", ""],
          rows,
          truncated: false,
          warnings: [],
        }}
      />
      <p className="quiet">Receipt {history.result_id}</p>
    </>
  );
}

export function Getter({ entry, onRead }: { entry: Entry; onRead: (reading: Reading) => void }) {
  const { view, change } = useApp();
  const args = listIn(view.args);
  const [typed, setTyped] = useState(args);
  const [block, setBlock] = useState(view.block ?? "");
  const [from, setFrom] = useState(view.from ?? "");
  useEffect(() => setTyped(args), [view.args]);
  useEffect(() => setBlock(view.block ?? ""), [view.block]);
  const { address, chain, target, since } = view;
  const isAmount = entry.outputs?.length === 1 && /^u?int\d+$/.test(entry.outputs[0]?.type ?? "");
  const question = args.length === entry.inputs.length && {
    address,
    chain,
    target,
    function_signature: entry.signature,
    args,
  };
  const reading = useTool<Reading>(
    "contract_call_function",
    question && { ...question, block_identifier: view.block || "latest", from_address: view.from },
  );
  const history = useTool<History>(
    "contract_read_history",
    !!since &&
      question && {
        ...question,
        ...(since === "all" ? { from_block: "0" } : { since }),
        output_index: view.output,
        decimals: view.decimals,
      },
  );
  useEffect(() => {
    if (reading.data) onRead({ ...reading.data, args });
  }, [reading.data]);
  const read = () => {
    change({ args: asText(entry.inputs.map((_, at) => typed[at] ?? "")), block, from });
    reading.reload();
  };
  return (
    <section className="panel getter">
      <h2>{entry.name}</h2>
      <p className="quiet">Returns {declared(entry.outputs) || "nothing"}</p>
      <div
        className="fields"
        onKeyDown={(event) =>
          event.key === "Enter" && event.target instanceof HTMLInputElement && read()
        }
      >
        {entry.inputs.map((input, at) => (
          <Field
            key={at}
            label={declared([input])}
            value={typed[at] ?? ""}
            onChange={(text) =>
              setTyped(entry.inputs.map((_, other) => (other === at ? text : (typed[other] ?? ""))))
            }
          />
        ))}
        <Field label="Block, if not the latest" value={block} onChange={setBlock} />
        <Field label="Caller, if it matters" value={from} onChange={setFrom} />
        <button className="button primary" onClick={read}>
          Read
        </button>
      </div>
      <Await pending={reading}>
        {({ value, block, timestamp, result_id }) => (
          <>
            <Code>
              {isAmount ? scaled(shown(value), Number(view.decimals ?? 0)) : shown(value)}
            </Code>
            <p className="quiet">
              Block {block} · {instant(timestamp)} · receipt {result_id}
            </p>
          </>
        )}
      </Await>
      {question && (
        <div className="row">
          <Select
            label="History"
            value={since}
            options={SPANS}
            onChange={(since) => change({ since })}
          />
          {since && (entry.outputs?.length ?? 0) > 1 && (
            <Select
              label="Output"
              value={view.output}
              options={(entry.outputs ?? []).map((output, at) => [String(at), declared([output])])}
              onChange={(output) => change({ output })}
            />
          )}
          {(since || isAmount) && (
            <Select
              label="Decimals"
              value={view.decimals}
              options={[
                ["0", "Raw units"],
                ...["2", "6", "8", "9", "18", "27"].map((n): [string, string] => [
                  n,
                  `${n} decimals`,
                ]),
              ]}
              onChange={(decimals) => change({ decimals })}
            />
          )}
        </div>
      )}
      <Await pending={history}>{(data) => <Trend history={data} title={entry.name} />}</Await>
    </section>
  );
}
