import { decodeText } from "#shared/text.ts";
import type { Context } from "../context.ts";
import { readInside } from "../disk.ts";
import { messageOf } from "../errors.ts";
import { checkView } from "../look.ts";
import { remember } from "../memo.ts";
import { isFinal } from "../state.ts";
import type { ClaimRecord } from "../store/record.ts";
import { isScanned } from "./scanned.ts";

/** A file's text on one line, as a sentence's is. */
const flattened = (bytes: Buffer | undefined) =>
  bytes
    ? decodeText(bytes)
        .replace(/[\r\n][\s>]*/g, " ")
        .replace(/\s+/g, " ")
    : "";

/**
 * The claims, with each scanned one brought into line with its sentence. Such a claim says only
 * what its sentence does, so this is worked out at every check and never stored.
 */
export async function followSentences(
  records: ClaimRecord[],
  context: Context,
): Promise<ClaimRecord[]> {
  const texts = new Map<string, Promise<{ viewed: string; onDisk: string } | undefined>>();
  const read = async (path: string) => ({
    viewed: flattened((await (await context.files()).read(path))?.bytes),
    onDisk: flattened(readInside(context.root, path)),
  });
  const unsettled: ClaimRecord[] = [];
  for (const record of records.filter((each) => !isFinal(each.state) && isScanned(each))) {
    const path = record.source?.path ?? "";
    // A file that cannot be read says nothing of its sentences, so their claims stay as they are.
    const text = await remember(texts, path, () => read(path).catch(() => undefined));
    if (text === undefined) continue;
    if (text.viewed.includes(record.text)) {
      const symbols = record.while.filter(({ type }) => type === "symbol_exists");
      const verdicts = await Promise.all(symbols.map((each) => checkView(each, context)));
      if (verdicts.some(({ result }) => result === "FAIL")) unsettled.push(record);
    } else if (!text.onDisk.includes(record.text)) {
      // A sentence that is only on the disk is new and not committed yet. This one is not there either.
      unsettled.push(record);
    }
  }
  if (unsettled.length === 0) return records;
  // Most checks end above, without loading the Markdown parser.
  const { rescan } = await import("./rescan.ts");
  const followed = await rescan(unsettled, records, context).catch((error) => {
    context.options.onNote?.(`Claims could not follow their sentences: ${messageOf(error)}`);
  });
  return records.map((record) => followed?.get(record) ?? record);
}
