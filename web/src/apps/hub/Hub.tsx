import { useApp } from "../../shell/host";
import { Heading, Typed, useTab } from "../../shell/parts";
import { Activity } from "./Activity";
import { Connect } from "./Connect";
import { Gallery } from "./Gallery";
import { Proposals } from "./Proposals";

export function Hub() {
  const { viewer, view, change } = useApp();
  // The profile rvbbit has neither reports nor a search of the log.
  const forAdmins = viewer.apps.includes("report_studio")
    ? ["Proposals", "Activity"]
    : ["Proposals"];
  const { tab, tabs } = useTab([
    "Library",
    "Connect",
    ...(viewer.role === "admin" ? forAdmins : []),
  ]);
  return (
    <>
      <Heading title="Hub">
        {tab === "Library" && (
          <Typed
            label="Search reports and dashboards"
            value={view.query}
            onChange={(query) => change({ query }, true)}
          />
        )}
      </Heading>
      {tabs}
      {tab === "Library" && <Gallery />}
      {tab === "Connect" && <Connect />}
      {tab === "Proposals" && <Proposals />}
      {tab === "Activity" && <Activity />}
    </>
  );
}
