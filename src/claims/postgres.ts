import { digest } from "#core/digest.ts";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { messageOf } from "./errors.ts";

/** Fixes how values are written, so that two clients with other defaults agree. */
const BEGIN = `BEGIN READ ONLY; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD';
  SET LOCAL IntervalStyle = 'iso_8601'; SET LOCAL extra_float_digits = 3;
  SET LOCAL bytea_output = 'hex'`;

/** Runs one query in a read-only transaction, and digests its columns and its rows in any order. */
export async function digestRows(url: string, query: string, timeoutMs: number) {
  const { default: pg } = await import("pg").catch(() => {
    throw new Error("queries need the pg package (npm install pg)");
  });
  const client = new pg.Client({
    connectionString: url,
    connectionTimeoutMillis: timeoutMs,
    query_timeout: timeoutMs,
    types: { getTypeParser: () => (text: string) => text },
  });
  // A lost connection also rejects the query in progress.
  client.on("error", () => {});
  try {
    await client.connect();
    await client.query(`${BEGIN}; SET LOCAL statement_timeout = ${timeoutMs}`);
    // A named statement is one statement, so the query cannot commit and then write.
    await client.query({ name: "claim", text: `DECLARE claim NO SCROLL CURSOR FOR ${query}` });
    const { rows, fields } = await client.query({
      text: `FETCH ${CLAIM_LIMITS.sqlRows + 1} FROM claim`,
      rowMode: "array",
    });
    if (rows.length > CLAIM_LIMITS.sqlRows) {
      throw new Error(`it gives more than ${CLAIM_LIMITS.sqlRows} rows`);
    }
    const columns = fields.map(({ name }) => name);
    const sorted = rows.map((row) => JSON.stringify(row)).sort();
    return { digest: digest("rows", { columns, rows: sorted }), rows: rows.length };
  } catch (error) {
    throw new Error(`the query could not be answered (${messageOf(error)})`);
  } finally {
    await client.end().catch(() => {});
  }
}
