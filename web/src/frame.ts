// What runs in a published page's frame, before the page itself.
import Chart from "chart.js/auto";
import { offerBridge } from "./frame/bridge";
import { inlineFiles, type Published } from "./frame/files";
import { lockDown } from "./frame/lockdown";

const page = JSON.parse(document.getElementById("assay-page")?.textContent ?? "") as Published;
const { slug, version, manifest } = page;
if (matchMedia("(prefers-reduced-motion: reduce)").matches) Chart.defaults.animation = false;
Object.assign(window, { Chart, RVBBIT_DASHBOARD: { slug, version, manifest } });
offerBridge();
lockDown()(inlineFiles(page));
