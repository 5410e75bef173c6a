import { type Json, JsonError, parseJson } from "#core/json.ts";
import { Unreadable } from "#core/unreadable.ts";
import { exactNumber } from "./exact-number.ts";

/** Strings are not matched whole: one that never ends would be scanned again from each quote in it. */
const QUOTE_OR_NUMBER = /\\.|"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

/** Parses JSON or YAML. Both spellings of one document give the same value. */
export async function parseDocument(text: string, contentType: string): Promise<Json> {
  // Broken JSON is often valid YAML with another meaning, so there is no falling back.
  const json = /json/i.test(contentType) || (/^\s*[{[]/.test(text) && !/yaml/i.test(contentType));
  if (!json) return (await import("./yaml-document.ts")).parseYaml(text);
  try {
    return parseJson(/\d{16}/.test(text) ? withExactNumbers(text) : text);
  } catch (error) {
    if (error instanceof JsonError)
      throw new Unreadable(`the JSON is unreadable: ${error.message}`);
    throw error;
  }
}

function withExactNumbers(text: string): string {
  let quoted = false;
  return text.replace(QUOTE_OR_NUMBER, (token) => {
    if (token === '"') quoted = !quoted;
    return quoted ? token : keepDigits(token);
  });
}

function keepDigits(token: string): string {
  const whole = /^(-?\d+)(?:\.0+)?$/.exec(token)?.[1];
  return whole && !Number.isSafeInteger(Number(whole)) ? JSON.stringify(exactNumber(whole)) : token;
}
