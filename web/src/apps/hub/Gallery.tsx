import { useEffect, useState } from "react";
import { useApp, useLoaded, useTool } from "../../shell/host";
import { Await, Empty, Link } from "../../shell/parts";
import { ReportTile, type Reports, Tile } from "../studio/tiles";

interface Listed {
  slug: string;
  name: string;
  description: string;
  owner_email: string;
  updated_at: string;
}

const SHOWN = 12;

function Dashboards({ dashboards }: { dashboards: Listed[] }) {
  const { call } = useApp();
  const [images, setImages] = useState<Record<string, string | null>>({});
  const [count, setCount] = useState(SHOWN);
  const shown = dashboards.slice(0, count);
  useEffect(() => {
    let isWanted = true;
    const fetchImage = async (slug: string, may_capture: boolean) => {
      const { image } = await call<{ image: string | null }>("get_dashboard_thumbnail", {
        slug,
        may_capture,
      }).catch(() => ({ image: null }));
      setImages((known) => ({ ...known, [slug]: image }));
      return image;
    };
    // Those that are kept come at once. The rest are drawn one by one.
    void Promise.all(shown.map(({ slug }) => images[slug] ?? fetchImage(slug, false))).then(
      async (kept) => {
        for (const [at, { slug }] of shown.entries())
          if (isWanted && !kept[at]) await fetchImage(slug, true);
      },
    );
    return () => void (isWanted = false);
  }, [dashboards, count]);
  return (
    <>
      <div className="tiles">
        {shown.map(({ slug, name, description, owner_email, updated_at }) => (
          <Tile
            key={slug}
            place={{ app: "dashboard", view: { slug } }}
            title={name}
            note={description}
            owner={owner_email}
            time={updated_at}
          >
            {images[slug] && <img src={images[slug]} alt="" />}
          </Tile>
        ))}
      </div>
      {dashboards.length > count && (
        <button className="button more" onClick={() => setCount(count + SHOWN)}>
          More dashboards
        </button>
      )}
    </>
  );
}

export function Gallery() {
  const { view, viewer, call } = useApp();
  const query = view.query ?? "";
  const dashboards = useLoaded(`?${query}`, async () => {
    const all: Listed[] = [];
    for (let page_token: string | null = ""; page_token !== null;) {
      const page: { dashboards: Listed[]; next_page_token: string | null } = await call(
        "list_dashboards",
        { search: query, page_token },
      );
      all.push(...page.dashboards);
      page_token = page.next_page_token;
    }
    return all;
  });
  const hasReports = viewer.apps.includes("report_studio");
  const reports = useTool<Reports>("list_report_archive", hasReports && { query, limit: SHOWN });
  return (
    <>
      <h2>Dashboards</h2>
      <Await pending={dashboards}>
        {(all) =>
          all.length ? (
            <Dashboards dashboards={all} />
          ) : (
            <Empty title={query ? "No dashboard matches" : "No dashboards yet"}>
              {!query && "Ask your assistant to publish one."}
            </Empty>
          )
        }
      </Await>
      {hasReports && <h2>Reports</h2>}
      <Await pending={reports}>
        {({ reports: some, total }) => (
          <>
            {total === 0 && (
              <Empty title={query ? "No report matches" : "No reports yet"}>
                {!query && (
                  <span>
                    Ask your assistant for one, or save a view in the{" "}
                    <Link app="metric_lab">Metric Lab</Link>.
                  </span>
                )}
              </Empty>
            )}
            <div className="tiles">
              {some.map((report) => (
                <ReportTile key={report.report_id} report={report} />
              ))}
            </div>
            {total > some.length && (
              <Link className="button more" app="report_studio" view={{ query }}>
                All {total} reports
              </Link>
            )}
          </>
        )}
      </Await>
    </>
  );
}
