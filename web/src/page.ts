// The entry point of a report saved as a file.
import type { Report } from "./data";
import { element } from "./dom";
import { enliven } from "./report";
import "./styles/index.css";
import { startTheme } from "./theme";

async function saveCsv(name: string, text: string) {
  const link = element("a");
  // Without the byte order mark, Excel does not read the file as UTF-8.
  link.href = URL.createObjectURL(new Blob(["\uFEFF", text], { type: "text/csv;charset=utf-8" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return true;
}

const root = document.getElementById("report");
const data = document.getElementById("report-data")?.textContent;
startTheme();
if (root && data) enliven(root, JSON.parse(data) as Report, { embedded: false, saveCsv });
