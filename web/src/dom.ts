type Child = Node | string | false | undefined;

/** Strings become text nodes, so no data can become markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) if (child) node.append(child);
  return node;
}

export function button(className: string, label: Child, onClick: (self: HTMLElement) => void) {
  const node = element("button", className, label);
  node.type = "button";
  node.addEventListener("click", () => onClick(node));
  return node;
}

export function swatch(colour: string) {
  const node = element("span", "swatch");
  node.style.background = colour;
  return node;
}

export function all(root: ParentNode, selector: string) {
  return [...root.querySelectorAll<HTMLElement>(selector)];
}

export function closest(event: Event, selector: string) {
  return event.target instanceof Element ? event.target.closest<HTMLElement>(selector) : null;
}
