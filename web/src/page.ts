// The entry point of a report saved as a file.
import type { Report } from "./data";
import { download } from "./download";
import { enliven } from "./report";
import "./styles/index.css";
import { startTheme } from "./theme";

const saveCsv = (name: string, text: string) => download(name, "text/csv", text);

const root = document.getElementById("report");
const data = document.getElementById("report-data")?.textContent;
startTheme();
if (root && data) enliven(root, JSON.parse(data) as Report, { embedded: false, saveCsv });
