import { decodeText } from "#shared/text.ts";
import type { Context } from "../context.ts";
import { checkView } from "../look.ts";
import { remember } from "../memo.ts";
import { isFinal } from "../state.ts";
import type { ClaimRecord } from "../store/record.ts";
import { isScanned } from "./scanned.ts";

/**
 * The claims, with each scanned one brought into line with its sentence. Such a claim is only its
 * sentence's shadow, so this is worked out at every check and never stored.
 */
export async function followSentences(
  records: ClaimRecord[],
  context: Context,
): Promise<ClaimRecord[]> {
  const texts = new Map<string, Promise<string | undefined>>();
  const read = async (path: string) => {
    const file = await (await context.files()).read(path);
    return file ? decodeText(file.bytes) : "";
  };
  const unsettled: ClaimRecord[] = [];
  for (const record of records.filter((each) => !isFinal(each.state) && isScanned(each))) {
    const path = record.source?.path ?? "";
    // A file that cannot be read says nothing of its sentences, so their claims stay as they are.
    const text = await remember(texts, path, () =>
      read(path).then(
        (whole) => whole.replace(/[\r\n][\s>]*|\s+/g, " "),
        () => undefined,
      ),
    );
    if (text === undefined) continue;
    const symbols = record.while.filter(({ type }) => type === "symbol_exists");
    const verdicts = await Promise.all(symbols.map((each) => checkView(each, context)));
    if (!text.includes(record.text) || verdicts.some(({ result }) => result === "FAIL"))
      unsettled.push(record);
  }
  if (unsettled.length === 0) return records;
  // Most checks end above, without loading the Markdown parser.
  const followed = await (await import("./rescan.ts")).rescan(unsettled, records, context);
  return records.map((record) => followed.get(record) ?? record);
}
