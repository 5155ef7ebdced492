import { button, element } from "./dom";

const MARGIN = 12;

/** A frame as tall as the report has its middle out of sight, so open where the reader is. */
function placeNear(dialog: HTMLDialogElement, opener: HTMLElement) {
  const wanted = opener.getBoundingClientRect().top - dialog.offsetHeight / 2;
  const lowest = innerHeight - dialog.offsetHeight - MARGIN;
  dialog.style.marginTop = `${Math.max(MARGIN, Math.min(wanted, lowest))}px`;
}

export function openDialog(opener: HTMLElement, label: Node | string, title: string, body: Node[]) {
  const heading = element("h2", "", title);
  const close = button("control", "Close", () => dialog.close());
  const dialog: HTMLDialogElement = element(
    "dialog",
    "",
    element("header", "", element("div", "", element("p", "label", label), heading), close),
    element("div", "body", ...body),
  );
  dialog.setAttribute("aria-label", title);
  // Not on click: a selection dragged out of the dialog ends in a click on the backdrop.
  dialog.addEventListener("mousedown", (event) => {
    if (event.target !== dialog) return;
    event.preventDefault();
    dialog.close();
  });
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  // Closing gives the focus back to what had it, and not every browser's click moves it here.
  opener.focus({ preventScroll: true });
  if (document.documentElement.classList.contains("embedded")) {
    // Opening moves the focus, which would scroll the host to wherever the dialog first stands.
    dialog.style.marginTop = `${Math.max(MARGIN, opener.getBoundingClientRect().top - 60)}px`;
    dialog.showModal();
    placeNear(dialog, opener);
  } else {
    dialog.showModal();
  }
}
