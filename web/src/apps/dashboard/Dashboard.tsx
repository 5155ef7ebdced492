import { useEffect, useRef, useState } from "react";
import type { Answer, Question } from "../../frame/bridge";
import { count } from "../../format";
import { canLeak } from "./confinement";
import { useApp, useTool } from "../../shell/host";
import { Await, Badge, Code, Heading, Link, Notices, Select } from "../../shell/parts";

interface Published {
  slug: string;
  name: string;
  owner_email: string;
  version: number;
  latest_version: number;
  document: string;
}

/** One query of the page, as the shell saw it. The page cannot change this record. */
interface Asked {
  sql?: string;
  tables?: string[];
  result_id?: string;
  truncated?: boolean;
  error?: string;
}

const AT_ONCE = 4;
const MAX_WAITING = 500;
const KEPT = 100;

/** The latest queries, and what must outlast them. */
interface Tally {
  asked: Asked[];
  total: number;
  failures: number;
  firstError?: string;
  isCut?: boolean;
  /** Undefined until a table has been read. */
  hasSnapshots?: boolean;
}

const tallied = (before: Tally, { tables = [], ...entry }: Asked): Tally => ({
  asked: [...before.asked.slice(1 - KEPT), entry],
  total: before.total + 1,
  failures: before.failures + (entry.error ? 1 : 0),
  firstError: before.firstError ?? entry.error,
  isCut: before.isCut || entry.truncated,
  hasSnapshots: tables.length
    ? before.hasSnapshots !== false && tables.every((table) => table.startsWith("cubes."))
    : before.hasSnapshots,
});

function useBridge({ slug, version }: Published, as_of?: string) {
  const { call, host } = useApp();
  const frame = useRef<HTMLIFrameElement>(null);
  const [record, setRecord] = useState<Tally>({ asked: [], total: 0, failures: 0 });
  useEffect(() => {
    const waiting: Question[] = [];
    const leaks = canLeak(host);
    let running = 0;
    const reply = (answer: Answer) => frame.current?.contentWindow?.postMessage(answer, "*");
    const note = (entry: Asked) => setRecord((before) => tallied(before, entry));
    const work = async () => {
      running++;
      for (let next = waiting.shift(); next; next = waiting.shift()) {
        try {
          const result = await call<Asked>("dashboard_query", {
            slug,
            version,
            can_leak: await leaks,
            tool: next.tool,
            arguments: { ...next.arguments, ...(as_of && { as_of }) },
          });
          note({
            sql: result.sql,
            tables: result.tables,
            result_id: result.result_id,
            truncated: result.truncated,
          });
          reply({ id: next.id, result });
        } catch (thrown) {
          const { message, code } = thrown as Error & { code?: string };
          note({ sql: String(next.arguments?.sql ?? next.tool), error: message });
          reply({ id: next.id, error: { message, code } });
        }
      }
      running--;
    };
    const hear = ({ source, data }: MessageEvent<unknown>) => {
      if (
        source !== frame.current?.contentWindow ||
        typeof data !== "string" ||
        !data.startsWith('{"id":')
      )
        return;
      const question = JSON.parse(data) as Question;
      if (waiting.length >= MAX_WAITING)
        return reply({
          id: question.id,
          error: { code: "TOO_LARGE", message: `${MAX_WAITING} queries are waiting already.` },
        });
      waiting.push(question);
      if (running < AT_ONCE) void work();
    };
    addEventListener("message", hear);
    return () => {
      removeEventListener("message", hear);
      waiting.length = 0;
    };
  }, []);
  return { frame, ...record };
}

function Running({ page, onReload }: { page: Published; onReload: () => void }) {
  const { view, change } = useApp();
  const { frame, asked, total, failures, firstError, isCut, hasSnapshots } = useBridge(
    page,
    view.as_of,
  );
  const [showsQueries, setShowsQueries] = useState(false);
  const [isListening, setListening] = useState(false);
  useEffect(() => setListening(true), []);
  const versions = Array.from({ length: page.latest_version }, (_, at): [string, string] =>
    at
      ? [String(page.latest_version - at), `Version ${page.latest_version - at}`]
      : ["", `Version ${page.latest_version}, latest`],
  );
  const asOf = new Date(view.as_of ?? "");
  return (
    <>
      <Heading
        title={page.name}
        above={
          <>
            <Link app="hub">← Hub</Link>{" "}
            <span className="quiet">· published by {page.owner_email}</span>
          </>
        }
      >
        {(hasSnapshots || view.as_of) && (
          <label className="row quiet">
            Data as of (UTC)
            <input
              className="input"
              type="datetime-local"
              step={1}
              defaultValue={Number.isNaN(asOf.getTime()) ? "" : asOf.toISOString().slice(0, 19)}
              onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
              onBlur={({ target: { value } }) =>
                change({ as_of: value ? `${value}${value.length < 19 ? ":00" : ""}Z` : undefined })
              }
            />
            {view.as_of && (
              <button className="button" onClick={() => change({ as_of: undefined })}>
                Now
              </button>
            )}
          </label>
        )}
        {page.latest_version > 1 && (
          <Select
            label="Version"
            value={page.version === page.latest_version ? "" : String(page.version)}
            options={versions}
            onChange={(version) => change({ version })}
          />
        )}
        <button
          className="button"
          aria-pressed={showsQueries}
          onClick={() => setShowsQueries(!showsQueries)}
        >
          Queries <Badge tone={failures ? "bad" : undefined}>{String(total)}</Badge>
        </button>
        <button className="button" onClick={onReload}>
          Refresh
        </button>
      </Heading>
      <Notices
        texts={[
          ...(failures ? [`${count(failures, "request")} for data failed. ${firstError}`] : []),
          ...(isCut
            ? ["A query's rows were cut short, so totals made from them are too low."]
            : []),
        ]}
      />
      {showsQueries && (
        <section className="panel queries" aria-label="Queries">
          {asked.length === 0 && <p className="quiet">This page has asked for no data.</p>}
          {asked.map((each, at) => (
            <div key={at}>
              <Code>{each.sql ?? ""}</Code>
              <p className={each.error ? "notice" : "quiet"}>
                {each.error ?? `Receipt ${each.result_id}${each.truncated ? ", cut short" : ""}`}
              </p>
            </div>
          ))}
        </section>
      )}
      {isListening && (
        <iframe
          ref={frame}
          title={page.name}
          sandbox="allow-scripts"
          referrerPolicy="no-referrer"
          srcDoc={page.document}
        />
      )}
    </>
  );
}

export function Dashboard() {
  const { slug, version, as_of } = useApp().view;
  const pending = useTool<Published>("get_dashboard_frame", { slug: slug ?? "", version });
  const [round, setRound] = useState(0);
  return (
    <Await pending={pending}>
      {(page) => (
        <Running
          key={[page.slug, page.version, as_of, round].join()}
          page={page}
          onReload={() => setRound(round + 1)}
        />
      )}
    </Await>
  );
}
