import { useApp, useTool } from "../../shell/host";
import { Await, Badge, Code, Empty, Notices, Typed } from "../../shell/parts";
import { shown } from "./abi";

interface Input {
  address: string;
  from: string;
  value_wei: string | number;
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
    anonymous?: boolean;
    decode_error?: string;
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
                  <p className="quiet parties">
                    From {call.from} to {call.address}, with {call.value_wei} wei
                  </p>
                  <Code>{`${call.signature}\n${shown(call.arguments)}`}</Code>
                </>
              )}
            </Await>
            <Notices texts={warnings} />
            {logs.length === 0 ? (
              <Empty title="It emitted no event" />
            ) : (
              logs.map(
                ({ log_index, event, address, args, topics, data, anonymous, decode_error }) => (
                  <div key={log_index}>
                    <h3>
                      Log {log_index}: {event ?? "unknown"}{" "}
                      <Badge>{anonymous && "matched only by its shape"}</Badge>
                    </h3>
                    <p className="quiet parties">
                      From {address}. {decode_error}
                    </p>
                    <Code>
                      {Object.entries(args ?? { topics, data })
                        .map(([name, value]) => `${name}: ${shown(value)}`)
                        .join("\n")}
                    </Code>
                  </div>
                ),
              )
            )}
          </section>
        )}
      </Await>
    </div>
  );
}
