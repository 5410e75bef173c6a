import { APPROVALS } from "./approvals.mjs";
import { BACKUPS } from "./backups.mjs";
import { CLOCKS } from "./clocks.mjs";
import { EXPIRY } from "./expiry.mjs";
import { FENCING } from "./fencing.mjs";
import { GATE } from "./gate.mjs";
import { GRAPH } from "./graph.mjs";
import { HISTORY } from "./history.mjs";
import { HOLDS } from "./holds.mjs";
import { NARROW_PINS } from "./narrow-pins.mjs";
import { ORDINARY } from "./ordinary.mjs";
import { PROXY } from "./proxy.mjs";
import { ROLLBACK } from "./rollback.mjs";
import { RULES } from "./rules.mjs";
import { SENDERS } from "./senders.mjs";
import { WAIVERS } from "./waivers.mjs";

export const BUGS = [
  ...GATE,
  ...HOLDS,
  ...GRAPH,
  ...FENCING,
  ...ORDINARY,
  ...HISTORY,
  ...SENDERS,
  ...BACKUPS,
  ...ROLLBACK,
  ...EXPIRY,
  ...CLOCKS,
  ...WAIVERS,
  ...NARROW_PINS,
  ...APPROVALS,
  ...RULES,
  ...PROXY,
];
