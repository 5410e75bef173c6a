import { SENDERS } from "./senders.mjs";
import { RULES } from "./rules.mjs";
import { APPROVALS } from "./approvals.mjs";
import { NARROW_PINS } from "./narrow-pins.mjs";
import { WAIVERS } from "./waivers.mjs";
import { CLOCKS } from "./clocks.mjs";
import { BACKUPS } from "./backups.mjs";
import { FENCING } from "./fencing.mjs";
import { GATE } from "./gate.mjs";
import { GRAPH } from "./graph.mjs";
import { HISTORY } from "./history.mjs";
import { HOLDS } from "./holds.mjs";

export const BUGS = [...GATE, ...HOLDS, ...GRAPH, ...FENCING, ...HISTORY, ...SENDERS, ...BACKUPS, ...CLOCKS, ...WAIVERS, ...NARROW_PINS, ...APPROVALS, ...RULES];
