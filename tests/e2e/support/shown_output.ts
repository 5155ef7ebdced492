// Compares the output that a page shows with what a command printed. tutorials/README.md has the rules.
import assert from "node:assert/strict";

const ANYTHING = "…";
// A run of digits alone is a number, and one after 0x an address or a hash. Both must be equal.
const RANDOM_ID =
  /([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![0-9a-fx])(?=\d*[a-f])[0-9a-f]{12,})/;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d/;

const escaped = (text: string) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
const isObject = (value: unknown) =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function squeezedLines(text: string) {
  return text
    .split("\n")
    .map((line) => line.trim().replace(/\s+/g, " "))
    .filter((line) => line !== "");
}

/** Several commands may have printed before it, and the value may take several lines. */
function lastJsonValue(text: string) {
  for (const { index } of text.matchAll(/^\S/gm)) {
    try {
      return JSON.parse(text.slice(index));
    } catch {
      // The last value starts on a later line.
    }
  }
  assert.fail(`The output does not end with JSON:\n${text}`);
}

/** Checks one page's outputs in turn, and learns the real value of each id and time that they show. */
export class ShownOutput {
  private readonly realValues = new Map<string, string>();

  withRealValues(command: string) {
    return [...this.realValues].reduce(
      (text, [shown, real]) => text.replaceAll(shown, real),
      command,
    );
  }

  checkText(shown: string, printed: string) {
    const pattern = squeezedLines(shown).map((line) => (line === ANYTHING ? line : `${line}\n`));
    const lines = squeezedLines(printed).map((line) => `${line}\n`);
    assert.ok(
      this.fits(pattern, lines.join(""), ".*"),
      `The page shows:\n${shown}\nThe output is:\n${printed}`,
    );
  }

  checkJson(shown: string, printed: string) {
    const faults = this.differences(JSON.parse(shown), lastJsonValue(printed), "reply");
    assert.ok(faults.length === 0, `${faults.join("\n")}\nThe output is:\n${printed}`);
  }

  /** A piece that is only an ellipsis stands for any lines, and an ellipsis within a piece for `wildcard`. */
  private fits(pieces: string[], real: string, wildcard: string) {
    const ids: string[] = [];
    const patternOf = (part: string, at: number) => {
      if (at % 2 === 0) return escaped(part).replaceAll(ANYTHING, wildcard);
      ids.push(part);
      return `([0-9a-f-]{${part.length}})`;
    };
    const pattern = pieces.map((piece) =>
      piece === ANYTHING ? "[^]*?" : piece.split(RANDOM_ID).map(patternOf).join(""),
    );
    const found = new RegExp(`^${pattern.join("")}$`).exec(real);
    if (found) ids.forEach((id, at) => this.realValues.set(id, found[at + 1]));
    return found !== null;
  }

  private differences(shown: any, real: any, place: string): string[] {
    if (Array.isArray(shown) && Array.isArray(real)) {
      const isShortened = shown.at(-1) === ANYTHING;
      const items = isShortened ? shown.slice(0, -1) : shown;
      if (isShortened ? real.length < items.length : real.length !== items.length)
        return [`${place} has ${real.length} items, and the page shows ${items.length}.`];
      return items.flatMap((item, at) => this.differences(item, real[at], `${place}[${at}]`));
    }
    if (isObject(shown) && isObject(real))
      return Object.keys(shown).flatMap((key) =>
        this.differences(shown[key], real[key], `${place}.${key}`),
      );
    if (this.isSameValue(shown, real, place)) return [];
    return [`${place} is ${JSON.stringify(real)}, and the page shows ${JSON.stringify(shown)}.`];
  }

  private isSameValue(shown: unknown, real: unknown, place: string) {
    if (shown === ANYTHING) return real !== undefined;
    if (typeof shown === "number" && /(_seconds|_ms)$/.test(place)) return typeof real === "number";
    if (typeof shown !== "string" || typeof real !== "string") return shown === real;
    if (/(_at|as_of)$/.test(place) && TIME.test(shown) && TIME.test(real)) {
      this.realValues.set(shown, real);
      return true;
    }
    return this.fits([shown], real, "[^]*");
  }
}
