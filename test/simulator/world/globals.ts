import { KeyObject, sign } from "node:crypto";

/** What the service logs when a fault strikes it. Anything else in its log is a bug. */
const EXPECTED_LOG =
  /"event":"(object_unreachable|d1_failed)"|was aborted|did not answer|is not bound|D1 does not have event \d+ yet/;

/**
 * Puts the runtime's timers on virtual time, and reports any use of the real clock or of real
 * chance. Returns the function that undoes it.
 */
export function takeOverGlobals({ scheduler, errors }) {
  const forbidden = (name) => () => {
    errors.push(`${name} was called, so the seed would not replay.`);
    return 0;
  };
  const replacements = [
    [globalThis, "setTimeout", (run, ms) => scheduler.after(ms, run)],
    [globalThis, "clearTimeout", scheduler.cancel],
    [globalThis, "fetch", forbidden("fetch")],
    [Date, "now", forbidden("Date.now")],
    [Math, "random", forbidden("Math.random")],
    [AbortSignal, "timeout", forbidden("AbortSignal.timeout")],
    [crypto, "getRandomValues", forbidden("crypto.getRandomValues")],
    [crypto, "randomUUID", forbidden("crypto.randomUUID")],
    // WebCrypto signs on another thread, which answers in real time.
    [crypto.subtle, "sign", async (_, key, data) => sign(null, data, KeyObject.from(key))],
    [console, "error", (line) => EXPECTED_LOG.test(line) || errors.push(line)],
  ];
  const originals = replacements.map(([owner, name]) => [owner, name, owner[name]]);
  const install = (entries) => {
    for (const [owner, name, value] of entries) owner[name] = value;
  };
  install(replacements);
  return () => install(originals);
}
