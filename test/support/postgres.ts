import { randomUUID } from "node:crypto";
import pg from "pg";
import { postgresUrl } from "./needs.ts";

async function onServer(statement) {
  const client = new pg.Client(postgresUrl);
  await client.connect();
  try {
    await client.query(statement);
  } finally {
    await client.end();
  }
}

/** Creates an empty database, so that test files never meet. Resolves to `{ url, drop }`. */
export async function freshDatabase() {
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await onServer(`CREATE DATABASE ${name}`);
  const url = new URL(postgresUrl);
  url.pathname = name;
  return { url: url.href, drop: () => onServer(`DROP DATABASE ${name} WITH (FORCE)`) };
}
