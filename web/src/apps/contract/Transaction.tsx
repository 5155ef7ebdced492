import { Table } from "../../shell/data";
import { useApp, useTool } from "../../shell/host";
import { Await, Badge, Code, Empty, Notices, Typed } from "../../shell/parts";
import { shown } from "./abi";

interface Input {
  signature: string;
  arguments: object;
  warnings: string[];
}

interface Receipt {
  block: number;
  success: boolean | null;
  logs: {
    log_index: number;
    address: string;
    event: string | null;
    args: object | null;
    topics?: string[];
    data?: string;
  }[];
  warnings: string[];
}

export function Transaction() {
  const { view, change } = useApp();
  const question = !!view.tx && { tx_hash: view.tx, chain: view.chain };
  const receipt = useTool<Receipt>(
    "contract_decode_receipt_logs",
    question && { ...question, max_logs: 500 },
  );
  const input = useTool<Input>("contract_decode_transaction_input", question);
  return (
    <div className="transaction">
      <Typed
        label="A transaction's hash"
        value={view.tx}
        onChange={(tx) => change({ tx: tx.trim() }, true)}
      />
      {!view.tx && (
        <Empty title="No transaction yet">Paste a hash to decode its call and its events.</Empty>
      )}
      <Await pending={receipt}>
        {({ block, success, logs, warnings }) => (
          <section className="panel">
            <div className="row">
              <h2>In block {block}</h2>
              <Badge tone={success ? "good" : "bad"}>
                {success === null ? "" : success ? "succeeded" : "reverted"}
              </Badge>
            </div>
            <Await pending={input}>
              {(call) => (
                <>
                  <Notices texts={call.warnings.filter((text) => !warnings.includes(text))} />
                  <Code>{`${call.signature}\n${shown(call.arguments)}`}</Code>
                </>
              )}
            </Await>
            <Notices texts={warnings} />
            {logs.length === 0 ? (
              <Empty title="It emitted no event" />
            ) : (
              <Table head={["Log", "Event", "Emitter", "Arguments"]}>
                {logs.map(({ log_index, event, address, args, topics, data }) => (
                  <tr key={log_index}>
                    <td>{log_index}</td>
                    <td>{event ?? <Badge>unknown</Badge>}</td>
                    <td>
                      <code>{address}</code>
                    </td>
                    <td className="values">
                      {Object.entries(args ?? { topics, data }).map(([name, value]) => (
                        <code key={name}>
                          {name}: {shown(value)}
                        </code>
                      ))}
                    </td>
                  </tr>
                ))}
              </Table>
            )}
          </section>
        )}
      </Await>
    </div>
  );
}
