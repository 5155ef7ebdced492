import { full, instant } from "../../format";
import { Table } from "../../shell/data";
import { useApp, useTool } from "../../shell/host";
import { Await, Badge, Empty, Select, Typed } from "../../shell/parts";

interface Entry {
  timestamp: string;
  caller: string;
  tool_name: string;
  success: boolean;
  duration_ms: number;
  sql: string | null;
  redacted_arg_summary: string;
}

export function Activity() {
  const { view, change } = useApp();
  const { caller, tool, text, status, since, page_token } = view;
  const pending = useTool<{ calls: Entry[]; next_page_token: string | null }>("search_activity", {
    caller,
    tool,
    text,
    status,
    since,
    page_token,
    limit: 40,
  });
  const filter = (key: string) => (value: string) =>
    change({ [key]: value, page_token: undefined }, true);
  return (
    <>
      <div className="row filters">
        <Typed label="Text" value={text} onChange={filter("text")} />
        <Typed label="Caller" value={caller} onChange={filter("caller")} />
        <Typed label="Tool" value={tool} onChange={filter("tool")} />
        <Select
          label="Outcome"
          value={status}
          options={[
            ["", "Any outcome"],
            ["ok", "Succeeded"],
            ["error", "Failed"],
          ]}
          onChange={filter("status")}
        />
        <Select
          label="Period"
          value={since}
          options={[
            ["", "Last 7 days"],
            ["1h", "Last hour"],
            ["1d", "Last day"],
            ["30d", "Last 30 days"],
          ]}
          onChange={filter("since")}
        />
      </div>
      <Await pending={pending}>
        {({ calls, next_page_token }) => (
          <>
            {calls.length === 0 ? (
              <Empty title="No call matches" />
            ) : (
              <Table
                head={[
                  "Time",
                  "Caller",
                  "Tool",
                  "Asked",
                  <th key="ms" className="numeric">
                    ms
                  </th>,
                ]}
              >
                {calls.map((call, at) => (
                  <tr key={at}>
                    <td>{instant(call.timestamp)}</td>
                    <td>{call.caller}</td>
                    <td>
                      {call.tool_name} <Badge tone="bad">{!call.success && "failed"}</Badge>
                    </td>
                    <td className="prose">
                      <code>{call.sql ?? call.redacted_arg_summary}</code>
                    </td>
                    <td className="numeric">{full(Math.round(call.duration_ms))}</td>
                  </tr>
                ))}
              </Table>
            )}
            <div className="row">
              {page_token && (
                <button className="button more" onClick={() => change({ page_token: undefined })}>
                  Newest
                </button>
              )}
              {next_page_token && (
                <button
                  className="button more"
                  onClick={() => change({ page_token: next_page_token })}
                >
                  Older
                </button>
              )}
            </div>
          </>
        )}
      </Await>
    </>
  );
}
