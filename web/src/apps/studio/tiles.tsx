import type { ReactNode } from "react";
import type { ChartData } from "../../data";
import { instant } from "../../format";
import { Plot } from "../../shell/data";
import type { Place } from "../../shell/host";
import { Link } from "../../shell/parts";

export interface Listed {
  report_id: string;
  title: string;
  kind: string;
  created_at: string;
  owner: string;
  is_own: boolean;
  is_shared: boolean;
  thumbnail?: ChartData | null;
}

export interface Reports {
  reports: Listed[];
  total: number;
}

export const KINDS: Record<string, string> = {
  report: "Report",
  research: "Research",
  case_study: "Case study",
};

export function Tile({
  place,
  title,
  note,
  owner,
  time,
  children,
}: {
  place: Place;
  title: string;
  note: string;
  owner: string;
  time: string;
  children: ReactNode;
}) {
  return (
    <Link {...place} className="tile">
      <div className="thumbnail" inert>
        {children || <span className="initial">{[...title][0]}</span>}
      </div>
      <strong>{title}</strong>
      <span className="note">{note}</span>
      <span className="quiet">
        {instant(time.slice(0, 10))} · {owner}
      </span>
    </Link>
  );
}

export function ReportTile({ report }: { report: Listed }) {
  const { report_id, title, kind, is_shared, is_own, thumbnail } = report;
  return (
    <Tile
      place={{ app: "report_studio", view: { report: report_id } }}
      title={title}
      note={`${KINDS[kind]}${is_shared ? ", shared" : ""}`}
      owner={is_own ? "you" : report.owner}
      time={report.created_at}
    >
      {thumbnail && <Plot data={thumbnail} title={title} />}
    </Tile>
  );
}
