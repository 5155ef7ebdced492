// Writes the scripts and style sheets that the server puts inline in its pages.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "vite";

const root = path.dirname(fileURLToPath(import.meta.url));
const folder = path.resolve(process.argv[2] ?? path.join(root, "dist"));
const MAX_PAGE_BYTES = 950_000;

async function bundle(entry) {
  const [{ output }] = await build({
    root,
    configFile: false,
    logLevel: "warn",
    define: { "process.env.NODE_ENV": '"production"' },
    // The libraries' licences ask that their notices travel with the code.
    esbuild: { legalComments: "eof", jsx: "automatic" },
    build: {
      write: false,
      target: "es2022",
      rollupOptions: {
        // Zod has comments that Rollup mistakes for annotations.
        onwarn: (warning, warn) => warning.code === "INVALID_ANNOTATION" || warn(warning),
      },
      lib: { entry: `src/${entry}`, formats: ["iife"], name: "assay", cssFileName: "page" },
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

const styleOf = (output) => output.find((file) => file.fileName === "page.css").source;

const page = await bundle("page.ts");
const shell = await bundle("shell.tsx");
const files = {
  "page.js": inlineScript(page),
  "app.js": inlineScript(await bundle("app.ts")),
  "page.css": styleOf(page),
  "shell.js": inlineScript(shell),
  "hosted.js": inlineScript(await bundle("hosted.tsx")),
  "shell.css": styleOf(shell),
  "frame.js": inlineScript(await bundle("frame.ts")),
};
if (Buffer.byteLength(files["page.js"]) > MAX_PAGE_BYTES) {
  throw new Error(`page.js is over ${MAX_PAGE_BYTES} bytes, and every report carries a copy.`);
}
fs.mkdirSync(folder, { recursive: true });
for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), text);
