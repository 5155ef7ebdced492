export interface Published {
  slug: string;
  version: number;
  manifest: object;
  files: Record<string, string>;
  html: string;
}

/** The page with its own scripts and style sheets in it. Chart.js is here already, from any address. */
export function inlineFiles({ html, files }: Published) {
  const addressIn = (tag: string) => /\s(?:src|href)\s*=\s*["']?([^"'\s>]+)/i.exec(tag)?.[1] ?? "";
  const fileFor = (tag: string) =>
    new Map(Object.entries(files)).get(addressIn(tag).replace(/^\.?\//, ""));
  return html
    .replace(/<script\b[^<>]*>/gi, (tag) => {
      const text = fileFor(tag);
      const isChartJs = /\/chart(\.js)?(@[^/]*)?(\/.*chart[\w.]*\.js|[\w.]*\.js)?$/i.test(
        addressIn(tag),
      );
      if (text === undefined) return isChartJs ? "<script>" : tag;
      return `<script${/\stype\s*=\s*["']?module/i.test(tag) ? ' type="module"' : ""}>${text.replace(/<(?=[/]script|!-{2})/gi, "\\x3c")}`;
    })
    .replace(/<link\b[^<>]*>/gi, (tag) => {
      const text = fileFor(tag);
      if (text !== undefined) return `<style>${text.replace(/<\/style/gi, "<\\/style")}</style>`;
      if (/stylesheet/i.test(tag))
        console.error(`A page has no network, so ${addressIn(tag)} was not loaded.`);
      return "";
    });
}
