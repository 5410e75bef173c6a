import { isUtf8 } from "node:buffer";
import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { decodeText } from "#shared/text.ts";
import { withContext } from "../context.ts";
import { readInside } from "../disk.ts";
import { writeAtomically } from "../store/write-file.ts";
import type { Judged } from "./judge.ts";
import { type RulesDocument, readRules } from "./reading/documents.ts";
import {
  describe,
  type RulesCheckOptions,
  type RulesReport,
  runRulesCheck,
  type VanishedName,
} from "./vanished.ts";

export interface FixReport extends RulesReport {
  /** The names that were rewritten. The other lists hold what is left. */
  fixed: VanishedName[];
}

/** Each place in its line's part of the sentence where a name stands whole, as offsets in the text. */
function occurrences({ mention }: Judged, text: string): number[] {
  const { sentence, written } = mention;
  const escaped = written.replace(/[^\w\s]/g, "\\$&");
  const whole = new RegExp(`(?<![\\w./-])${escaped}(?![\\w/-]|[.:][a-z])`, "gi");
  const lineOf = (at: number) => text.slice(text.lastIndexOf("\n", at) + 1).split("\n", 1)[0] ?? "";
  return [...text.slice(sentence.start, sentence.end).matchAll(whole)]
    .filter(([found]) => found === written)
    .map(({ index }) => sentence.start + index)
    .filter((at) => !lineOf(at).includes("stillholds-ignore"));
}

/** Turns text back into bytes, in the encoding that a file has. */
function encoderOf(bytes: Buffer): { encode(text: string): Buffer; markBytes: number } {
  const marked = getBOMEncoding(bytes);
  if (marked === "utf-16le")
    return { encode: (text) => Buffer.from(text, "utf16le"), markBytes: 2 };
  if (marked === "utf-16be")
    return { encode: (text) => Buffer.from(text, "utf16le").swap16(), markBytes: 2 };
  const encoding = isUtf8(bytes) ? "utf8" : "latin1";
  return {
    encode: (text) => Buffer.from(text, encoding),
    markBytes: marked && isUtf8(bytes) ? 3 : 0,
  };
}

/** Splices the new names into the file's own bytes, so that no other byte can change. */
function rewrite(root: string, { path, text }: RulesDocument, faults: Judged[]): Judged[] {
  const bytes = readInside(root, path);
  // Someone saved the file meanwhile. The check that follows reports what is in it now.
  if (!bytes || decodeText(bytes) !== text) return [];
  const { encode, markBytes } = encoderOf(bytes);
  const edits = faults
    .flatMap((fault) => occurrences(fault, text).map((at) => ({ at, fault })))
    .sort((a, b) => a.at - b.at);
  const pieces: Buffer[] = [];
  const done = new Set<Judged>();
  let copied = 0;
  for (const { at, fault } of edits) {
    const { written } = fault.mention;
    const { replacement = written } = fault.fault;
    const start = markBytes + encode(text.slice(0, at)).length;
    const fits = encode("é").length > 1 || /^[ -~]*$/.test(replacement);
    if (start < copied || !fits) continue;
    pieces.push(bytes.subarray(copied, start), encode(replacement));
    copied = start + encode(written).length;
    done.add(fault);
  }
  if (done.size === 0) return [];
  const file = join(root, path);
  const { mode } = statSync(file);
  writeAtomically([[file, Buffer.concat([...pieces, bytes.subarray(copied)])]]);
  chmodSync(file, mode);
  return [...done];
}

export function fixRules(options: RulesCheckOptions = {}): Promise<FixReport> {
  return withContext(options, async (context) => {
    const documents = await readRules(context, options.file);
    const { report, faults } = await runRulesCheck(documents, options, context);
    const certain = faults.filter((each) => describe(each).fixable);
    const fixed = documents.flatMap((document) =>
      rewrite(
        context.root,
        document,
        certain.filter(({ mention }) => mention.file === document.path),
      ),
    );
    if (fixed.length === 0) return { ...report, fixed: [] };
    const after = await runRulesCheck(await readRules(context, options.file), options, context);
    return { ...after.report, fixed: fixed.map(describe) };
  });
}
