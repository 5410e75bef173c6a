import * as z from "zod/mini";
import { CLAIM_LIMITS } from "#core/limits.ts";
import type { Context } from "../context.ts";
import { count } from "../text.ts";
import { fail, pass } from "../verdict.ts";
import { type Definition, pinOf } from "./definition.ts";
import { digestText, timeoutMs, words } from "./fields.ts";
import { type Flag, TIMEOUT } from "./flags.ts";

export const schema = z.strictObject({
  type: z.literal("sql_result"),
  query: words(CLAIM_LIMITS.textChars),
  /** Picks STILLHOLDS_SQL_URL_<NAME>. A claim can name no other variable, and no address. */
  connection: z.optional(z.string().check(z.regex(/^\w{1,64}$/, "must be a name, not a URL"))),
  timeoutMs: z.optional(timeoutMs),
  pin: z.optional(z.strictObject({ digest: digestText, rows: z.int() })),
});

type SqlResult = z.infer<typeof schema>;

async function ask({ query, connection, timeoutMs }: SqlResult, { options, throttle }: Context) {
  if (!options.allowSql) throw new Error("queries are off: to run them, use --allow-sql");
  if (options.offline) throw new Error("the database is not asked while offline");
  const variable = `STILLHOLDS_SQL_URL${connection ? `_${connection.toUpperCase()}` : ""}`;
  const url = process.env[variable];
  if (!url) throw new Error(`${variable} is not set`);
  const { digestRows } = await import("../postgres.ts");
  return throttle(() => digestRows(url, query, timeoutMs ?? CLAIM_LIMITS.defaultTimeoutMs));
}

const QUERY: Flag = { usage: "--query <sql>", help: "the query, for sql_result" };
const CONNECTION: Flag = {
  usage: "--connection <name>",
  help: "connect to STILLHOLDS_SQL_URL_<NAME>",
};

export const definition: Definition<SqlResult> = {
  holdsWhile: { sql_result: "a read-only PostgreSQL query gives the same rows" },
  unknownWhen: "queries are off (the default), or the server is unreachable or reports an error",
  follows: "world",
  permission: "allowSql",
  typed: {
    flags: [QUERY, CONNECTION, TIMEOUT],
    needs: "--query SQL",
    build: ({ text, number }) =>
      text(QUERY)
        ? [{ query: text(QUERY), connection: text(CONNECTION), timeoutMs: number(TIMEOUT) }]
        : [],
  },
  describe: ({ query }) => query,

  pin: async (predicate, context) => ({ ...predicate, pin: await ask(predicate, context) }),

  async check(predicate, context) {
    const pin = pinOf(predicate);
    const { digest, rows } = await ask(predicate, context);
    if (digest === pin.digest) return pass();
    return fail(`the query gives other rows (${count(rows, "row")}, pinned with ${pin.rows})`);
  },
};
