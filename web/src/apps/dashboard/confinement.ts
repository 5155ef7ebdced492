import type { Host } from "../../shell/host";

/** The first version of Chromium that heeds the header Connection-Allowlist. */
const FIRST_CONFINING_CHROMIUM = 152;

/**
 * Whether a frame may be able to send data out in a host name. A browser connects to where a frame
 * wants to go before it refuses to go there, unless Connection-Allowlist forbids that.
 */
export async function canLeak({ isHosted }: Host) {
  const chromium = Number(/Chrome\/(\d+)/.exec(navigator.userAgent)?.[1] ?? 0);
  if (isHosted || chromium < FIRST_CONFINING_CHROMIUM) return true;
  // A proxy may have dropped the header.
  const reply = await fetch(location.href).catch(() => undefined);
  return !reply?.headers.has("Connection-Allowlist");
}
