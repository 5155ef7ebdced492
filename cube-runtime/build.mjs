// usage: node build.mjs FOLDER
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = path.dirname(fileURLToPath(import.meta.url));
const folder = process.argv[2];

await build({
  entryPoints: [path.join(root, "src/main.ts")],
  outfile: path.join(folder, "cube_runtime.js"),
  bundle: true,
  minify: true,
  target: "es2022",
  // Only MiniJinja's loader for browsers, which is left out, reads import.meta.
  logOverride: { "empty-import-meta": "silent" },
  logLevel: "warning",
});
fs.copyFileSync(
  path.join(root, "node_modules/minijinja-js/dist/web/minijinja_js_bg.wasm"),
  path.join(folder, "minijinja.wasm"),
);
