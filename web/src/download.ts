import { element } from "./dom";

export async function download(name: string, mimeType: string, text: string) {
  const link = element("a");
  // Without the byte order mark, Excel does not read the file as UTF-8.
  const parts = mimeType === "text/csv" ? ["\uFEFF", text] : [text];
  link.href = URL.createObjectURL(new Blob(parts, { type: `${mimeType};charset=utf-8` }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return true;
}
