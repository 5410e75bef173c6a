import { createPublicKey, verify as verifySignature } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CompactSign } from "jose";
import { beforeAll, expect, test } from "vitest";
import { deriveStatement } from "#core/fencing/receipt.ts";
import { signReceipt, verifyReceipt } from "#core/fencing/signature.ts";
import { applyReport } from "#core/fencing/transitions.ts";
import { committed, prepared, SERVICE } from "#test/core/fencing/attempts.ts";
import { cli, tempFolder } from "#test/support/cli.ts";
import { deriveKey } from "#worker/fencing/key-ring.ts";

const statement = deriveStatement(applyReport(prepared(), committed(), SERVICE, 1000));
const jwk = ({ kid, publicKey }) => ({ kty: "OKP", crv: "Ed25519", x: publicKey, kid });
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
let key, stranger, keys, receipt;

beforeAll(async () => {
  key = await deriveKey("the secret", "00");
  stranger = await deriveKey("another secret", "00");
  keys = { keys: [jwk(key)] };
  receipt = await signReceipt(statement, key);
});

function verify(files, args = ["--keys", "keys"]) {
  const cwd = tempFolder();
  for (const [name, content] of Object.entries({ keys, ...files })) {
    const raw = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(join(cwd, name), raw ? content : JSON.stringify(content, null, 2));
  }
  return cli(["receipt", "verify", "receipt", ...args], {
    cwd,
    env: { STILLHOLDS_RECEIPT_KEYS: "" },
  });
}

test("a receipt is a plain Ed25519 JWS", () => {
  const [header, payload, signature] = receipt.jws.split(".");
  const publicKey = createPublicKey({ key: jwk(key), format: "jwk" });
  const signed = Buffer.from(`${header}.${payload}`);
  expect(verifySignature(null, signed, publicKey, Buffer.from(signature, "base64url"))).toBe(true);
  expect(JSON.parse(Buffer.from(payload, "base64url"))).toEqual(statement);
});

test("forgeries are not valid", async () => {
  const [header, payload, signature] = receipt.jws.split(".");
  const typ = "stillholds-receipt+json";
  const sign = (by, protectedHeader, body = statement) =>
    new CompactSign(Buffer.from(JSON.stringify(body)))
      .setProtectedHeader({ alg: "EdDSA", typ, kid: by.kid, ...protectedHeader })
      .sign(by.privateKey);
  for (const [code, jws] of [
    ["bad_signature", `${header}.${encode({ ...statement, commitId: "two" })}.${signature}`],
    ["bad_signature", await sign(stranger, { kid: key.kid, jwk: jwk(stranger) })],
    ["unknown_key", await sign(stranger, { jwk: jwk(stranger) })],
    ["not_a_receipt", `${encode({ alg: "none", typ, kid: key.kid })}.${payload}.`],
    ["not_a_receipt", await sign(key, { typ: "JWT" })],
    ["not_a_receipt", await sign(key, {}, { version: 1 })],
    ["not_a_receipt", "hello"],
    ["newer_version", await sign(key, {}, { ...statement, version: 2 })],
  ]) {
    expect(await verifyReceipt(jws, keys)).toMatchObject({ valid: false, code });
  }
});

test("the command takes a receipt as people save it", async () => {
  const answer = JSON.stringify({ receipt }, null, 2).replaceAll("\n", "\r\n");
  for (const saved of [
    receipt.jws.replace(/.{76}/g, "$&\n"),
    `\ufeff${JSON.stringify(receipt)}`,
    Buffer.from(`\ufeff${answer}`, "utf16le"),
  ]) {
    const { code, stdout } = await verify({ receipt: saved });
    expect([code, stdout]).toEqual([0, expect.stringMatching(/^Valid.*order:42.*the service/s)]);
  }
});

test("it trusts no key that comes with the receipt", async () => {
  const forged = { ...(await signReceipt(statement, stranger)), keys: [jwk(stranger)] };
  expect(await verify({ receipt: forged })).toMatchObject({ code: 1 });
  const { code, stderr } = await verify({ receipt: forged }, []);
  expect([code, stderr]).toEqual([2, expect.stringContaining("--keys")]);
});

test("an edited statement beside a good signature is not valid", async () => {
  const edited = { ...receipt, statement: { ...statement, operation: "charge" } };
  const { code, stdout } = await verify({ receipt: edited }, ["--keys", "keys", "--json"]);
  expect([code, JSON.parse(stdout).code]).toEqual([1, "statement_altered"]);
});

test("--effect ties the receipt to an effect", async () => {
  const args = ["--keys", "keys", "--effect", "effect"];
  expect((await verify({ receipt, effect: { note: "café", amount: 25 } }, args)).code).toBe(0);
  expect((await verify({ receipt, effect: { note: "café", amount: 26 } }, args)).code).toBe(1);
});

test("names in a receipt cannot drive the terminal", async () => {
  const odd = await signReceipt({ ...statement, operation: "a\u009b2J\u202e" }, key);
  expect((await verify({ receipt: odd })).stdout).toContain("a\\u009b2J\\u202e");
});
