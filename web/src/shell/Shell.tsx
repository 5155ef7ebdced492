import { Component, type ComponentType, type ReactNode, useEffect, useRef } from "react";
import { Catalog } from "../apps/catalog/Catalog";
import { Explorer } from "../apps/contract/Explorer";
import { Dashboard } from "../apps/dashboard/Dashboard";
import { Hub } from "../apps/hub/Hub";
import { Lab } from "../apps/lab/Lab";
import { Lineage } from "../apps/lineage/Lineage";
import { Studio } from "../apps/studio/Studio";
import { themeToggle } from "../theme";
import { type Host, type Place, Surroundings, useLoaded, type Viewer } from "./host";
import { Await, Link, Problem } from "./parts";

const APPS: Record<string, { label?: string; Page: ComponentType }> = {
  hub: { label: "Hub", Page: Hub },
  report_studio: { label: "Reports", Page: Studio },
  data_catalog: { label: "Catalog", Page: Catalog },
  model_lineage: { label: "Lineage", Page: Lineage },
  metric_lab: { label: "Metric Lab", Page: Lab },
  contract_explorer: { label: "Contracts", Page: Explorer },
  dashboard: { Page: Dashboard },
};

/** A view from a mistyped address must not leave a blank page. */
class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};
  static getDerivedStateFromError = (error: unknown) => ({ error });
  override render() {
    return this.state.error ? (
      <Problem error="This view cannot be shown. Check its address." />
    ) : (
      this.props.children
    );
  }
}

/** On a phone the bar scrolls. */
function showCurrent(bar: HTMLElement | null) {
  const current = bar?.querySelector<HTMLElement>("[aria-current]");
  if (bar && current) bar.scrollLeft = current.offsetLeft - bar.clientWidth / 2;
}

function Account({ viewer }: { viewer: Viewer }) {
  const corner = useRef<HTMLDivElement>(null);
  useEffect(() => corner.current?.prepend(themeToggle()), []);
  return (
    <div className="account" ref={corner}>
      <span className="who" title={viewer.role}>
        {viewer.caller}
      </span>
      {viewer.is_signed_in && (
        <form method="post" action="/signout">
          <button className="control">Sign out</button>
        </form>
      )}
    </div>
  );
}

export function Shell({ host, place }: { host: Host; place: Place }) {
  const pending = useLoaded(
    "viewer",
    () => host.call(place.app, "get_viewer", {}) as Promise<Viewer>,
  );
  const Page = APPS[place.app]?.Page ?? Hub;
  return (
    <Await pending={pending}>
      {(viewer) => (
        <Surroundings value={{ host, viewer, ...place }}>
          <header className="bar">
            <span className="brand">assay</span>
            <nav aria-label="Apps" ref={showCurrent}>
              {viewer.apps.map(
                (app) =>
                  APPS[app]?.label && (
                    <Link key={app} app={app} isCurrent={app === place.app}>
                      {APPS[app].label}
                    </Link>
                  ),
              )}
            </nav>
            {!host.isHosted && <Account viewer={viewer} />}
          </header>
          <div className={`app ${place.app}`} role="main">
            <Boundary key={place.app}>
              <Page />
            </Boundary>
          </div>
        </Surroundings>
      )}
    </Await>
  );
}
