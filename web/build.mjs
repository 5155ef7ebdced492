// Writes page.js, app.js and page.css, which the server puts inline in every report.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "vite";

const root = path.dirname(fileURLToPath(import.meta.url));
const folder = path.resolve(process.argv[2] ?? path.join(root, "dist"));
const MAX_PAGE_BYTES = 950_000;

async function bundle(name) {
  const [{ output }] = await build({
    root,
    configFile: false,
    logLevel: "warn",
    define: { "process.env.NODE_ENV": '"production"' },
    // The libraries' licences ask that their notices travel with the code.
    esbuild: { legalComments: "eof" },
    build: {
      write: false,
      target: "es2022",
      rollupOptions: {
        // Zod has comments that Rollup mistakes for annotations.
        onwarn: (warning, warn) => warning.code === "INVALID_ANNOTATION" || warn(warning),
      },
      lib: { entry: `src/${name}.ts`, formats: ["iife"], name: "assay", cssFileName: "page" },
    },
  });
  return output;
}

/** Either sequence would change where an HTML parser ends the inline script. */
function inlineScript(output) {
  const { code } = output.find((file) => file.type === "chunk");
  if (/<\/script|<!--/i.test(code)) throw new Error("The script is not safe to put inline.");
  return code;
}

const page = await bundle("page");
const files = {
  "page.js": inlineScript(page),
  "app.js": inlineScript(await bundle("app")),
  "page.css": page.find((file) => file.fileName === "page.css").source,
};
if (Buffer.byteLength(files["page.js"]) > MAX_PAGE_BYTES) {
  throw new Error(`page.js is over ${MAX_PAGE_BYTES} bytes, and every report carries a copy.`);
}
fs.mkdirSync(folder, { recursive: true });
for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), text);
