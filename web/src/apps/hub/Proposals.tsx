import { useState } from "react";
import { instant, words } from "../../format";
import { useAction, useApp, useTool } from "../../shell/host";
import { Await, Badge, Code, Empty, Field, Notices, Problem } from "../../shell/parts";

interface Summary {
  proposal_id: number;
  kind: "metric" | "cube";
  name: string;
  proposed_by: string;
  created_at: string;
}

type Proposal = Summary & { revision: number; sql: string; check_sql?: string | null } & Record<
    string,
    unknown
  >;

const FACTS = [
  "subject",
  "description",
  "join_rationale",
  "grain",
  "source",
  "database",
  "value_column",
  "dimensions",
  "params",
  "refresh_minutes",
  "observe_minutes",
  "category",
  "subcategory",
];

function Draft({
  proposal,
  onDecided,
}: {
  proposal: Proposal;
  onDecided: (warnings: string[]) => void;
}) {
  const { call, host } = useApp();
  const { proposal_id, revision, name, kind } = proposal;
  const live = useTool<{ sql?: string; definition_sql?: string }>(
    kind === "cube" ? "describe_cube" : "get_metric",
    { name },
  ).data;
  const [reason, setReason] = useState("");
  const { run, isBusy, error } = useAction();
  const decide = (tool: string) =>
    run(async () =>
      onDecided(
        (await call<{ warnings?: string[] }>(tool, { proposal_id, revision, reason })).warnings ??
          [],
      ),
    );
  const facts = FACTS.map((key) => [
    key,
    typeof proposal[key] === "string" ? proposal[key] : JSON.stringify(proposal[key]),
  ]).filter(([, text]) => text && !["null", "0", "{}", "[]"].includes(text));
  const isCut = [proposal.sql, proposal.check_sql].some((text) => text?.endsWith("…"));
  return (
    <>
      <dl className="facts">
        {facts.map(([key, text]) => [
          <dt key={key}>{words(key)}</dt>,
          <dd key={`${key} value`}>{text}</dd>,
        ])}
      </dl>
      {live && (
        <>
          <h3>In service now</h3>
          <Code>{live.definition_sql ?? live.sql ?? ""}</Code>
        </>
      )}
      <h3>Proposed</h3>
      <Code>{proposal.sql}</Code>
      {proposal.check_sql && (
        <>
          <h3>Its check</h3>
          <Code>{proposal.check_sql}</Code>
        </>
      )}
      <Problem error={error} />
      {host.isHosted || isCut ? (
        <p className="quiet">
          {isCut
            ? "It is too long to show whole here"
            : "A decision needs a person: open the hub in a browser"}
          , or run <code>assay review</code>.
        </p>
      ) : (
        <div className="row bottom">
          <Field label="Note for its proposer" value={reason} onChange={setReason} />
          <button className="button" disabled={isBusy} onClick={() => decide("reject_proposal")}>
            Reject
          </button>
          <button
            className="button primary"
            disabled={isBusy}
            onClick={() => decide("accept_proposal")}
          >
            Accept
          </button>
        </div>
      )}
    </>
  );
}

export function Proposals() {
  const { view, change } = useApp();
  const pending = useTool<{ proposals: Summary[] }>("list_proposals", {
    status: "pending",
    limit: 200,
  });
  const detail = useTool<Proposal>(
    "get_proposal",
    !!view.proposal && { proposal_id: view.proposal },
  );
  const [warnings, setWarnings] = useState<string[]>([]);
  const onDecided = (given: string[]) => {
    setWarnings(given);
    change({ proposal: undefined });
    pending.reload();
  };
  return (
    <Await pending={pending}>
      {({ proposals }) => (
        <>
          <Notices texts={warnings} />
          {proposals.length === 0 && (
            <Empty title="Nothing is waiting">
              Metrics and cubes that assistants propose come here for a person to accept.
            </Empty>
          )}
          {proposals.map(({ proposal_id, name, kind, proposed_by, created_at }) => {
            const isOpen = view.proposal === String(proposal_id);
            return (
              <section className="panel" key={proposal_id}>
                <button
                  className="row summary"
                  aria-expanded={isOpen}
                  onClick={() => change({ proposal: isOpen ? undefined : String(proposal_id) })}
                >
                  <strong>{name}</strong>
                  <Badge>{kind}</Badge>
                  <span className="quiet">
                    {proposed_by} · {instant(created_at)}
                  </span>
                </button>
                {isOpen && (
                  <Await pending={detail}>
                    {(proposal) => (
                      <Draft key={proposal.proposal_id} proposal={proposal} onDecided={onDecided} />
                    )}
                  </Await>
                )}
              </section>
            );
          })}
        </>
      )}
    </Await>
  );
}
