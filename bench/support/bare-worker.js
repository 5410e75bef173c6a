// What Stillholds is measured against: a Hono route to a Durable Object that does the least possible.
import { DurableObject } from "cloudflare:workers";
import { Hono } from "hono";

export class Bare extends DurableObject {
  constructor(state, env) {
    super(state, env);
    state.storage.sql.exec("create table if not exists rows (id integer primary key, body text)");
  }

  write(body) {
    this.ctx.storage.sql.exec("insert into rows (body) values (?)", body);
  }

  run(statements) {
    const { sql } = this.ctx.storage;
    for (const statement of statements) sql.exec(statement).toArray();
    return sql.exec("select changes() as changes").one().changes;
  }
}

const stub = ({ env, req }) => env.BARE.get(env.BARE.idFromName(req.param("name")));

export default new Hono()
  .post("/write/:name", async (hono) => {
    await stub(hono).write((await hono.req.json()).callId);
    return hono.json({ allowed: true });
  })
  .post("/run/:name", async (hono) => hono.json(await stub(hono).run(await hono.req.json())));
