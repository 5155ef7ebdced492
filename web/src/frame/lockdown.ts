// The sandbox and the content policy stop requests. They do not stop WebRTC, or a <link> that opens
// a connection ahead of need; and a further frame would have both again. So those are taken away.

interface TrustedTypes {
  createPolicy(
    name: string,
    rules: Record<string, (text: string, type: string, sink: string) => string | null>,
  ): unknown;
}

const ELEMENTS = "link|i?frame|object|embed|fencedframe|portal";
const MARKUP = `<((?:[^\\s<>:]*:)?(?:${ELEMENTS})(?![\\w-])|!ENTITY)`;

function remove(owner: object, ...names: string[]) {
  for (const name of names) Reflect.deleteProperty(owner, name);
}

const UNSUPPORTED =
  "<p>This browser has no Trusted Types, so assay could not keep this page from sending data " +
  "elsewhere. The page was not run. Open it in a newer browser.</p>";

/** Confines this window, and returns the only function that can still write a page into it. */
export function lockDown(): (html: string) => void {
  const { trustedTypes } = window as { trustedTypes?: TrustedTypes };
  if (!trustedTypes) return () => document.write(UNSUPPORTED);

  // The page can replace any built-in function, so the checks hold on to today's.
  const { apply } = Reflect;
  const { exec } = RegExp.prototype;
  const { write } = Document.prototype;
  const Refusal = TypeError;
  const refusing = (pattern: RegExp) => (text: string) => {
    if (apply(exec, pattern, [text]))
      throw new Refusal("A published page cannot have frames, objects or link elements.");
    return text;
  };
  const checkMarkup = refusing(new RegExp(MARKUP, "i"));
  const checkName = refusing(new RegExp(`(^|:)(${ELEMENTS})$`, "i"));

  const guard = (owner: object, name: string, at: number) => {
    const original = Reflect.get(owner, name) as (...args: unknown[]) => unknown;
    Reflect.set(owner, name, function (this: unknown, ...args: unknown[]) {
      if (args.length > at && args[at] !== null) args[at] = checkName(`${args[at]}`);
      return apply(original, this, args);
    });
  };
  guard(Document.prototype, "createElement", 0);
  guard(Document.prototype, "createElementNS", 1);
  guard(DOMImplementation.prototype, "createDocument", 1);
  const { define } = CustomElementRegistry.prototype;
  CustomElementRegistry.prototype.define = function (name, constructor) {
    apply(define, this, [name, constructor]);
  };

  remove(
    window,
    "XSLTProcessor",
    ...Object.getOwnPropertyNames(window).filter((name) => /^(webkit)?RTC/.test(name)),
  );
  remove(Document.prototype, "write", "writeln");
  remove(Document, "parseHTML");
  // Markup that arrives in pieces would pass the check piece by piece.
  for (const { prototype } of [Element, ShadowRoot])
    remove(
      prototype,
      "setHTML",
      ...Object.getOwnPropertyNames(prototype).filter((name) =>
        /^stream|^(append|prepend|before|after|replaceWith)HTML$/.test(name),
      ),
    );

  trustedTypes.createPolicy("default", {
    createHTML: checkMarkup,
    // A javascript: address whose value is a string loads that string in a new window, which has
    // WebRTC and <link> again. Chromium refuses one in a sandboxed frame, but HTML allows it.
    createScript: (text, _type, sink) => (sink === "Location href" ? null : text),
    createScriptURL: (text) => text,
  });
  // In a script's string this still reads as "<".
  return (html: string) =>
    apply(write, document, [html.replace(new RegExp(MARKUP, "gi"), "\\x3c$1")]);
}
