import { bug, SOURCE } from "./bug.mjs";

const ORDER = `${SOURCE}/kinds/push/event-order.ts`;
const MAPPED = `${SOURCE}/kinds/push/mapped.ts`;
const GITHUB = `${SOURCE}/kinds/github`;

/** Makes bugs that show in runs with these features. Unless it names a rule, a bug lets something old win. */
const bugsOf =
  (...needs) =>
  (name, file, find, put, { rule = "newest event", seed } = {}) =>
    bug(rule, name, file, find, put, { needs, seed });
const push = bugsOf("push source");
const pushWaived = bugsOf("push source", "source waivers");
const pushRestored = bugsOf("push source", "source restore");
const mapped = bugsOf("mapped source");
const github = bugsOf("github source");
const githubRestored = bugsOf("github source", "source restore");
const url = bugsOf("url source");

export const SENDERS = [
  mapped(
    "pass over an event that cannot be mapped",
    MAPPED,
    "store(context, applyUnreadable(known, at, cause));",
    "",
  ),
  mapped(
    "pass over an event whose key cannot be made",
    MAPPED,
    "doubtAll(context, cause, arrival, mapped.prefix);",
    "",
  ),
  mapped("order mapped events by their arrival", MAPPED, "mapped.at ?? arrival", "context.now"),
  mapped(
    "round a 64-bit id",
    "src/core/mapping/event-json.ts",
    "exact === text ? event",
    "true ? event",
    { rule: "settling" },
  ),
  push(
    "forget a revocation that comes before its value",
    ORDER,
    "if (write.content) return applyWrite(undefined",
    "if (true) return applyWrite(undefined",
    { seed: 4 },
  ),
  push(
    "take an older event",
    ORDER,
    'clockSkewMs) return "older";',
    'clockSkewMs) return "newer";',
    { seed: 32 },
  ),
  push("let the later delivery win a tie", ORDER, "if (at <= eventAt ||", "if (at < eventAt ||"),
  push(
    "trust a date that lies ahead",
    `${SOURCE}/dates.ts`,
    "Math.min(date, 2 * now - date)",
    "date",
    { seed: 4 },
    { seed: 8 },
  ),
  pushWaived(
    "drop a version that is older than a suspicion",
    ORDER,
    "if (at < eventFrom ||",
    "if (at <= latest(order.doubtedAt) || at < eventFrom ||",
    { seed: 152 },
  ),
  push(
    "let an older webhook undo a write through the API",
    ORDER,
    "else order.writtenAt = latest(order.writtenAt, at);",
    "",
    { seed: 24 },
  ),
  pushWaived(
    "let a waiver cover a change that was heard of",
    "src/core/fact.ts",
    "HEARD_CAUSES.some(",
    "[MOVED, CHANGE_REFUSED].some(",
    { seed: 8 },
  ),
  pushRestored(
    "forget the order of events in a restore",
    `${SOURCE}/incarnation.ts`,
    "if (!heardAll && !kindOf(page.config).observed) forgetWatch",
    "forgetWatch",
    { seed: 648 },
  ),
  pushRestored(
    "trust an old event after a restore elsewhere",
    ORDER,
    "if (from <= latest(unheardUntil))",
    "if (false)",
    { seed: 8 },
  ),
  bugsOf("push source", "source restore", "source waivers")(
    "trust a restored date that lay ahead",
    `${SOURCE}/kinds/push/backup.ts`,
    "eventFrom ?? earliestTime(latest(eventAt), now)",
    "eventAt",
    { seed: 1984 },
  ),
  githubRestored(
    "trust an old push after a restore elsewhere",
    `${GITHUB}/advance.ts`,
    "if (unheardUntil === undefined) return",
    "return",
    { seed: 68 },
  ),
  pushRestored(
    "give a source's generation twice",
    `${SOURCE}/incarnation.ts`,
    "  leapAhead(context, page.generation);",
    "",
    { seed: 108 },
  ),
  github(
    "order a circle of pushes by its ids alone",
    `${GITHUB}/order.ts`,
    "const recent = steps.filter(({ to }) => to >= newest);",
    "const recent = steps.slice(-1);",
    { seed: 168 },
  ),
  github(
    "guess the head when pushes cannot be ordered",
    `${GITHUB}/order.ts`,
    "doubt: sure ? undefined",
    "doubt: true ? undefined",
    { seed: 244 },
  ),
  github(
    "believe the files that a forced push lists",
    `${GITHUB}/push.ts`,
    "(listed && !forced)",
    "true",
    { seed: 112 },
  ),
  github(
    "read a folder in brackets as a group",
    `${GITHUB}/paths.ts`,
    "globMatcher(glob,",
    'globMatcher(glob.replace(/[()]/g, ""),',
    { seed: 68 },
  ),
  github(
    "renew a branch's facts when its poll has failed",
    `${GITHUB}/poll.ts`,
    "apply() {} };",
    "apply() { const { renewal } = state.watch; if (renewal) renewal.doubtAt = since + renewal.validForMs; } };",
    { seed: 752 },
  ),
  github(
    "take a stated head over the one that GitHub gave",
    `${GITHUB}/read.ts`,
    "const branch = branchOf(context);\n  if (context.state.secrets.token) {",
    "const branch = branchOf(context);\n  if (false) {",
    { seed: 448 },
  ),
  url(
    "let a check outlast the maximum age",
    `${SOURCE}/findings.ts`,
    "since + maxAgeMs",
    "since + 100 * maxAgeMs",
  ),
  url(
    "take a sign-in page for the page",
    "src/shared/url-check/read.ts",
    "if (reason) throw new Unreadable(reason);",
    "",
    { rule: "false alarm", seed: 52 },
  ),
  url(
    "watch a page that only refreshes to another",
    "src/shared/url-check/follow.ts",
    "({ response, target } = await refreshOf(response, url));",
    ";",
    { seed: 96 },
  ),
];
