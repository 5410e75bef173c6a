import { bug, SOURCE } from "./bug.mjs";

const ORDER = `${SOURCE}/kinds/push/event-order.ts`;
const GITHUB = `${SOURCE}/kinds/github`;

/** A bug that lets an old event, push or page win, unless it names another rule. */
const senders = (name, file, find, put, { rule = "newest event", seed } = {}) =>
  bug(rule, name, file, find, put, { needs: ["senders"], seed });

export const SENDERS = [
  senders(
    "forget a revocation that comes before its value",
    ORDER,
    "if (write.content) return applyWrite(undefined",
    "if (true) return applyWrite(undefined",
  ),
  senders(
    "take an older event",
    ORDER,
    'clockSkewMs) return "older";',
    'clockSkewMs) return "newer";',
  ),
  senders("let the later delivery win a tie", ORDER, "if (at <= eventAt ||", "if (at < eventAt ||"),
  senders(
    "trust a date that lies ahead",
    `${SOURCE}/dates.ts`,
    "Math.min(date, 2 * now - date)",
    "date",
  ),
  senders(
    "drop a version that is older than a suspicion",
    ORDER,
    "if (at < eventFrom ||",
    "if (at <= latest(order.doubtedAt) || at < eventFrom ||",
  ),
  senders(
    "let an older webhook undo a write through the API",
    ORDER,
    "else order.writtenAt = latest(order.writtenAt, at);",
    "",
  ),
  senders(
    "let a waiver cover a change that was heard of",
    "src/core/fact.ts",
    ", ...Object.values(HEARD)]",
    "]",
  ),
  senders(
    "forget the order of events in a restore",
    `${SOURCE}/incarnation.ts`,
    "if (!heardAll && !kindOf(page.config).observed) forgetWatch",
    "forgetWatch",
  ),
  senders(
    "trust an old event after a restore elsewhere",
    ORDER,
    "if (from <= latest(unheardUntil))",
    "if (false)",
  ),
  senders(
    "trust an old push after a restore elsewhere",
    `${GITHUB}/advance.ts`,
    "if (unheardUntil === undefined) return",
    "return",
  ),
  senders(
    "give a generation twice after a restore",
    `${SOURCE}/incarnation.ts`,
    "  leapAhead(context, page.generation);",
    "",
  ),
  senders(
    "order a circle of pushes by its ids alone",
    `${GITHUB}/order.ts`,
    "const recent = steps.filter(({ to }) => to >= newest);",
    "const recent = steps.slice(-1);",
  ),
  senders(
    "guess the head when pushes cannot be ordered",
    `${GITHUB}/order.ts`,
    "doubt: sure ? undefined",
    "doubt: true ? undefined",
  ),
  senders(
    "believe the files that a forced push lists",
    `${GITHUB}/push.ts`,
    "(listed && !forced)",
    "true",
  ),
  senders(
    "read a folder in brackets as a group",
    `${GITHUB}/paths.ts`,
    "globMatcher(glob,",
    'globMatcher(glob.replace(/[()]/g, ""),',
  ),
  senders(
    "take a sign-in page for the page",
    "src/shared/url-check/read.ts",
    "if (reason) throw new Unreadable(reason);",
    "",
    { rule: "false alarm" },
  ),
  senders(
    "watch a page that only refreshes to another",
    "src/shared/url-check/follow.ts",
    "({ response, target } = await refreshOf(response, url));",
    ";",
  ),
];
