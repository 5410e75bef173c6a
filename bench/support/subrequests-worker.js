// The built Worker, wrapped so that each invocation's subrequests are counted.
import { AsyncLocalStorage } from "node:async_hooks";
import worker, { Lineage, Source as Plain } from "./worker.js";

const invocation = new AsyncLocalStorage();
let most = {};
function count(kind) {
  const own = invocation.getStore();
  if (!own) return;
  const name = `${own.name}: ${kind}`;
  own[kind] = (own[kind] ?? 0) + 1;
  most[name] = Math.max(most[name] ?? 0, own[kind]);
}
const counted = (binding, method, kind) =>
  new Proxy(binding, {
    get:
      (target, name) =>
      (...input) => {
        if (name === method) count(kind);
        return target[name](...input);
      },
  });
const watched = (env) => ({
  ...env,
  DB: counted(env.DB, "prepare", "D1 queries"),
  SOURCE: counted(env.SOURCE, "get", "object calls"),
  LINEAGE: counted(env.LINEAGE, "get", "object calls"),
});
const plainFetch = fetch;
globalThis.fetch = (...input) => {
  count("fetches");
  return plainFetch(...input);
};

export { Lineage };
export class Source extends Plain {
  constructor(state, env) {
    super(state, watched(env));
  }
  call(text) {
    return invocation.run({ name: `source ${JSON.parse(text).call}` }, () => super.call(text));
  }
  alarm() {
    return invocation.run({ name: "source alarm" }, () => super.alarm());
  }
}
export default {
  async fetch(request, env, execution) {
    const { pathname } = new URL(request.url);
    if (pathname === "/cron")
      await invocation.run({ name: "Cron" }, () => worker.scheduled({}, watched(env)));
    else if (pathname !== "/counts") return worker.fetch(request, env, execution);
    const seen = most;
    if (pathname === "/counts") most = {};
    return Response.json(seen);
  },
};
