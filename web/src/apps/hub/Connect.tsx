import { useState } from "react";
import { instant } from "../../format";
import { Table } from "../../shell/data";
import { useAction, useApp, useTool } from "../../shell/host";
import { Await, Code, Dialog, Empty, Field, Select } from "../../shell/parts";

interface Token {
  name: string;
  role: string;
  database_role: string;
  created_at: string;
  expires_at: string | null;
}

const BLANK = { name: "", role: "analyst", database_role: "", no_database_role: false, days: "90" };

function Tokens() {
  const { call } = useApp();
  const pending = useTool<{ tokens: Token[] }>("list_tokens");
  const [draft, setDraft] = useState<typeof BLANK>();
  const [doomed, setDoomed] = useState<string>();
  const [made, setMade] = useState<string>();
  const { run, ...action } = useAction();
  const close = () => {
    setDraft(undefined);
    setDoomed(undefined);
    pending.reload();
  };
  const create = () =>
    run(async () => {
      setMade((await call<{ token: string }>("create_token", draft)).token);
      close();
    });
  return (
    <section className="panel">
      <div className="row apart">
        <h2>Tokens</h2>
        <button className="button primary" onClick={() => setDraft(BLANK)}>
          New token
        </button>
      </div>
      {made && (
        <div role="status" className="made">
          <p className="notice">Copy it now. It is not shown again.</p>
          <Code>{made}</Code>
        </div>
      )}
      <Await pending={pending}>
        {({ tokens }) =>
          tokens.length === 0 ? (
            <Empty title="No named tokens">
              Give each person or agent their own, so that one can be revoked alone.
            </Empty>
          ) : (
            <Table head={["Name", "Role", "Database role", "Expires", ""]}>
              {tokens.map((token) => (
                <tr key={token.name}>
                  <td>{token.name}</td>
                  <td>{token.role}</td>
                  <td>{token.database_role || "–"}</td>
                  <td>{token.expires_at ? instant(token.expires_at.slice(0, 10)) : "Never"}</td>
                  <td className="numeric">
                    <button
                      className="control"
                      aria-label={`Revoke ${token.name}`}
                      onClick={() => setDoomed(token.name)}
                    >
                      Revoke
                    </button>
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Await>
      {draft && (
        <Dialog title="New token" action="Create" {...action} onClose={close} onConfirm={create}>
          <Field
            label="Name"
            value={draft.name}
            onChange={(name) => setDraft({ ...draft, name })}
          />
          <div className="field">
            Role
            <Select
              label="Role"
              value={draft.role}
              options={[
                ["viewer", "viewer: metrics only"],
                ["analyst", "analyst: SQL too"],
                "admin",
              ]}
              onChange={(role) => setDraft({ ...draft, role })}
            />
          </div>
          <Field
            label="Database role, if any"
            value={draft.database_role}
            onChange={(database_role) => setDraft({ ...draft, database_role })}
          />
          {!draft.database_role && (
            <label>
              <input
                type="checkbox"
                checked={draft.no_database_role}
                onChange={(event) => setDraft({ ...draft, no_database_role: event.target.checked })}
              />{" "}
              Give it all the rights of the source&apos;s account, even if others are limited
            </label>
          )}
          <Field
            label="Days until it expires, or 0 for never"
            value={draft.days}
            onChange={(days) => setDraft({ ...draft, days })}
          />
        </Dialog>
      )}
      {doomed && (
        <Dialog
          title={`Revoke ${doomed}?`}
          action="Revoke"
          {...action}
          onClose={close}
          onConfirm={() => run(() => call("revoke_token", { name: doomed }).then(close))}
        >
          <p>Whoever uses it is signed out at once. Its links end, and its work stays closed.</p>
        </Dialog>
      )}
    </section>
  );
}

export function Connect() {
  const { viewer, host } = useApp();
  const url = `${viewer.base_url}/mcp`;
  const managesTokens = viewer.role === "admin" && !host.isHosted && viewer.is_signed_in;
  if (!viewer.base_url)
    return (
      <Empty title="This server is connected already">
        For another assistant, run <code>assay connect claude-code</code>.
      </Empty>
    );
  return (
    <div className="pair">
      <section className="panel">
        <h2>Connect an assistant</h2>
        <p>
          Add this address as a remote MCP server. A host that supports OAuth then asks you to sign
          in, if this server has passwords.
        </p>
        <Code>{url}</Code>
        <h3>Claude Code</h3>
        <Code>{`claude mcp add --transport http assay ${url} --header "Authorization: Bearer TOKEN"`}</Code>
        <h3>Cursor, and others that read JSON</h3>
        <Code>
          {JSON.stringify(
            { mcpServers: { assay: { url, headers: { Authorization: "Bearer TOKEN" } } } },
            null,
            2,
          )}
        </Code>
        {!managesTokens && (
          <p className="quiet">An admin can make you a token on this page, in a browser.</p>
        )}
      </section>
      {managesTokens && <Tokens />}
    </div>
  );
}
