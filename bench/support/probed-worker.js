// The built Worker, unchanged, with a side door that sets a lineage's rows up between measurements.
import worker, { Lineage as RealLineage } from "./worker.js";

export { Source } from "./worker.js";

export class Lineage extends RealLineage {
  run(statements) {
    return statements.map((statement) => this.ctx.storage.sql.exec(statement).toArray()).at(-1);
  }
}

export default {
  ...worker,
  fetch(request, env, execution) {
    if (request.method !== "PATCH") return worker.fetch(request, env, execution);
    const lineage = env.LINEAGE.get(env.LINEAGE.idFromName(new URL(request.url).pathname.slice(1)));
    return request.json().then(async (statements) => Response.json(await lineage.run(statements)));
  },
};
