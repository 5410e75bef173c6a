import { FENCING } from "./fencing.mjs";
import { GATE } from "./gate.mjs";
import { GRAPH } from "./graph.mjs";
import { HISTORY } from "./history.mjs";
import { HOLDS } from "./holds.mjs";
import { SENDERS } from "./senders.mjs";

export const BUGS = [...GATE, ...HOLDS, ...GRAPH, ...FENCING, ...HISTORY, ...SENDERS];
