import { type MouseEvent, useEffect, useRef, useState } from "react";
import { csvName } from "../../csv";
import type { Report } from "../../data";
import { enliven, followLink } from "../../report";
import { useAction, useApp, useTool } from "../../shell/host";
import {
  Await,
  Badge,
  Dialog,
  Empty,
  Field,
  Heading,
  Link,
  Problem,
  Select,
  Typed,
} from "../../shell/parts";
import { KINDS, type Listed, ReportTile, type Reports } from "./tiles";

const PAGE = 24;

function Page({ page }: { page: Report }) {
  const { host } = useApp();
  const root = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!root.current) return;
    // The server escaped it, as it does for the file.
    root.current.innerHTML = page.body_html ?? "";
    const charts = enliven(root.current, page, {
      embedded: true,
      saveCsv: (name, text) => host.download(name, "text/csv", text),
    });
    return () => charts.forEach((chart) => chart.dispose());
  }, [page]);
  return (
    <div
      className="preview"
      ref={root}
      onClick={(event: MouseEvent) => followLink(event.nativeEvent, host.openLink)}
    />
  );
}

function Preview({ report_ref }: { report_ref: string }) {
  const { call, host, view, change } = useApp();
  const pending = useTool<Listed & { page: Report }>("get_report_archive_entry", { report_ref });
  const [asking, setAsking] = useState<"rename" | "delete">();
  const [title, setTitle] = useState("");
  const { run, ...action } = useAction();
  const report = pending.data;
  const act = (tool: string, args: object, then = pending.reload) =>
    run(async () => {
      await call(tool, { report_ref, ...args });
      setAsking(undefined);
      then();
    });
  const save = () =>
    run(async () => {
      const { html } = await call<{ html: string }>("get_report_export_info", { report_ref });
      if (
        !(await host.download(
          csvName(report?.title ?? "").replace(/csv$/, "html"),
          "text/html",
          html,
        ))
      )
        throw new Error(
          "This host does not take downloads.\nAsk your assistant to export the report.",
        );
    });
  const rename = () => {
    setTitle(report?.title ?? "");
    setAsking("rename");
  };
  const dialog = { ...action, onClose: () => setAsking(undefined) };
  return (
    <>
      <div className="row apart toolbar">
        <Link app="report_studio" view={{ ...view, report: undefined }}>
          ← All reports
        </Link>
        <div className="row">
          <Badge>
            {report?.is_shared && (report.is_own ? "Shared" : `Shared by ${report.owner}`)}
          </Badge>
          {report?.is_own && (
            <button className="button" onClick={rename}>
              Rename
            </button>
          )}
          {report?.is_own && (
            <button
              className="button"
              title="With everyone who has your database role"
              onClick={() => act("share_report_archive_entry", { shared: !report.is_shared })}
            >
              {report.is_shared ? "Stop sharing" : "Share"}
            </button>
          )}
          {report && (
            <button className="button" onClick={save}>
              Export
            </button>
          )}
          {report?.is_own && (
            <button className="button" onClick={() => setAsking("delete")}>
              Delete
            </button>
          )}
        </div>
      </div>
      {!asking && <Problem error={action.error} />}
      <Await pending={pending}>{({ page }) => <Page page={page} />}</Await>
      {asking === "rename" && (
        <Dialog
          title="Rename the report"
          action="Rename"
          {...dialog}
          onConfirm={() => act("rename_report_archive_entry", { title })}
        >
          <Field label="Title" value={title} onChange={setTitle} />
        </Dialog>
      )}
      {asking === "delete" && (
        <Dialog
          title="Delete this report?"
          action="Delete"
          {...dialog}
          onConfirm={() =>
            act("delete_report_archive_entry", { confirm: true }, () =>
              change({ report: undefined }, true),
            )
          }
        >
          <p>Its links stop working, and this cannot be undone. The results behind it are kept.</p>
        </Dialog>
      )}
    </>
  );
}

function Browse() {
  const { view, change } = useApp();
  const { query, kind, sort } = view;
  const offset = Number(view.offset) || 0;
  const pending = useTool<Reports>("list_report_archive", {
    query,
    kind,
    sort: sort || undefined,
    offset,
    limit: PAGE,
  });
  const filter = (key: string) => (value: string) =>
    change({ [key]: value, offset: undefined }, true);
  return (
    <>
      <Heading title="Report Studio">
        <Typed label="Search titles" value={query} onChange={filter("query")} />
        <Select
          label="Kind"
          value={kind}
          options={[["", "All kinds"], ...Object.entries(KINDS)]}
          onChange={filter("kind")}
        />
        <Select
          label="Order"
          value={sort}
          options={[
            ["", "Newest first"],
            ["oldest", "Oldest first"],
            ["title", "By title"],
          ]}
          onChange={filter("sort")}
        />
      </Heading>
      <Await pending={pending}>
        {({ reports, total }) => (
          <>
            {reports.length === 0 && (
              <Empty title={query || kind ? "No report matches" : "No reports yet"}>
                Your own reports are here, and those that others have shared.
              </Empty>
            )}
            <div className="tiles">
              {reports.map((report) => (
                <ReportTile key={report.report_id} report={report} />
              ))}
            </div>
            <div className="row">
              {offset > 0 && (
                <button
                  className="button more"
                  onClick={() => change({ offset: String(Math.max(offset - PAGE, 0)) })}
                >
                  Previous
                </button>
              )}
              {offset + PAGE < total && (
                <button
                  className="button more"
                  onClick={() => change({ offset: String(offset + PAGE) })}
                >
                  Next
                </button>
              )}
            </div>
          </>
        )}
      </Await>
    </>
  );
}

export function Studio() {
  const { report } = useApp().view;
  return report ? <Preview key={report} report_ref={report} /> : <Browse />;
}
