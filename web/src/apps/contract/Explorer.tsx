import { useState } from "react";
import { Table } from "../../shell/data";
import { useApp, useTool } from "../../shell/host";
import {
  Await,
  Badge,
  Empty,
  Heading,
  Link,
  Notices,
  Select,
  Typed,
  useTab,
} from "../../shell/parts";
import { type Contract, declared, type Entry, isGetter, shown } from "./abi";
import { Getter, type Reading } from "./Getter";
import { Transaction } from "./Transaction";

const LOGGED_CALLS = 20;

function Getters({ functions }: { functions: Entry[] }) {
  const { view, change } = useApp();
  const [log, setLog] = useState<Reading[]>([]);
  const getters = functions.filter(isGetter);
  const chosen = getters.find((entry) => entry.signature === view.fn);
  const listed = getters.filter((entry) =>
    entry.name.toLowerCase().includes(view.find?.toLowerCase() ?? ""),
  );
  if (getters.length === 0)
    return <Empty title="No getter is known">Its ABI is missing, or has no view function.</Empty>;
  return (
    <div className="split wide">
      <div className="getters">
        <Typed
          label="Find a getter"
          value={view.find}
          onChange={(find) => change({ find }, true)}
        />
        <div className="hits">
          {listed.map(({ name, signature }) => (
            <button
              key={signature}
              aria-pressed={signature === view.fn}
              onClick={() =>
                change({ fn: signature, args: undefined, output: undefined, decimals: undefined })
              }
            >
              <span>
                <strong>{name}</strong>
                {signature.slice(name.length)}
              </span>
            </button>
          ))}
        </div>
      </div>
      <div>
        {chosen ? (
          <Getter
            key={chosen.signature}
            entry={chosen}
            onRead={(reading) => setLog((earlier) => [reading, ...earlier].slice(0, LOGGED_CALLS))}
          />
        ) : (
          <Empty title="Choose a getter">
            Its value is read from the chain, and nothing is ever sent to it.
          </Empty>
        )}
        {log.length > 1 && (
          <section className="panel">
            <h2>Calls so far</h2>
            <Table head={["Call", "Block", "Value"]}>
              {log.map(({ result_id, signature, args, block, value }) => (
                <tr key={result_id}>
                  <td>
                    <code>
                      {signature.split("(")[0]}({args.join(", ")})
                    </code>
                  </td>
                  <td>{block}</td>
                  <td>
                    <code>{shown(value)}</code>
                  </td>
                </tr>
              ))}
            </Table>
          </section>
        )}
      </div>
    </div>
  );
}

function Declarations({ contract: { functions, events, errors } }: { contract: Contract }) {
  const rows = [
    ...functions.map((entry) => ({ ...entry, kind: entry.mutability ?? "function" })),
    ...events.map((entry) => ({ ...entry, kind: "event" })),
    ...errors.map((entry) => ({ ...entry, kind: "error" })),
  ];
  if (rows.length === 0) return <Empty title="No ABI is known" />;
  return (
    <Table head={["Kind", "Declaration", "Selector or topic"]}>
      {rows.map(({ kind, name, inputs, outputs, selector, topic0 }, at) => (
        <tr key={at}>
          <td>
            <Badge>{kind}</Badge>
          </td>
          <td className="prose">
            <strong>{name}</strong>({declared(inputs)})
            {outputs?.length ? ` → ${declared(outputs)}` : ""}
          </td>
          <td>
            <code>{selector ?? topic0 ?? "anonymous"}</code>
          </td>
        </tr>
      ))}
    </Table>
  );
}

function Opened({ contract }: { contract: Contract }) {
  const { view, change } = useApp();
  const { tab, tabs } = useTab(["Read", "ABI", "Transaction"]);
  const { address, implementation_address, proxy_kind, abi_source } = contract;
  return (
    <>
      <div className="row identity">
        <Badge>{contract.chain}</Badge>
        <Badge tone="good">{abi_source && `ABI from ${abi_source}`}</Badge>
        {implementation_address && (
          <>
            <Badge>{proxy_kind} proxy</Badge>
            <Link
              app="contract_explorer"
              view={{ address: implementation_address, chain: view.chain }}
            >
              <code>{implementation_address}</code>
            </Link>
            <Select
              label="Whose ABI"
              value={view.target}
              options={[
                ["auto", "Both ABIs"],
                ["implementation", "The implementation's"],
                ["proxy", "The proxy's"],
              ]}
              onChange={(target) => change({ target })}
            />
          </>
        )}
      </div>
      <Notices texts={contract.warnings} />
      {tabs}
      {tab === "Read" ? (
        <Getters key={address} functions={contract.functions} />
      ) : tab === "ABI" ? (
        <Declarations contract={contract} />
      ) : (
        <Transaction />
      )}
    </>
  );
}

export function Explorer() {
  const { view, host, app } = useApp();
  const { address, chain, target } = view;
  const known = useTool<{
    chains: { key: string; name: string; rpc_configured: boolean; is_default: boolean }[];
  }>("list_chains");
  const chains = known.data?.chains.filter((each) => each.rpc_configured) ?? [];
  const preferred = chains.find((each) => each.is_default)?.key;
  const pending = useTool<Contract>("contract_explore", !!address && { address, chain, target });
  return (
    <>
      <Heading title={view.title ?? pending.data?.contract_name ?? "Contract Explorer"} />
      <div className="row address">
        <Typed
          label="A contract's address"
          value={address}
          onChange={(text) => host.go({ app, view: { address: text.trim(), chain } }, true)}
        />
        {chains.length > 1 && (
          <Select
            label="Chain"
            value={chain ?? preferred}
            options={[
              ...(preferred ? [] : [["", "Choose a chain"] as [string, string]]),
              ...chains.map(({ key, name }): [string, string] => [key, name]),
            ]}
            onChange={(chain) => host.go({ app, view: { address, chain } })}
          />
        )}
      </div>
      {!address && (
        <Empty title="No contract yet">Paste an address to read its state and its history.</Empty>
      )}
      <Await pending={pending}>{(contract) => <Opened contract={contract} />}</Await>
    </>
  );
}
