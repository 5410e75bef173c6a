import { createReadStream } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { errnoOf, messageOf } from "#claims/errors.ts";
import { decodeText } from "#shared/text.ts";
import { UsageError } from "./errors.ts";

const LINE_CHARS = 16_000_000;

/** The lines of a file of any size, as editors and shells save it. `-` is standard input. */
export async function* linesOf(file: string): AsyncGenerator<string, void> {
  let decoding: ReturnType<typeof decodingOf> | undefined;
  let rest = "";
  try {
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      decoding ??= decodingOf(file, chunk);
      // A CR at the very end may be half of a CRLF.
      const lines = (rest + decoding.chunk(chunk)).split(/\r\n|\r(?!$)|\n/);
      rest = lines.pop() ?? "";
      if (rest.length > LINE_CHARS)
        throw new UsageError(`${file} has a line of more than ${LINE_CHARS} characters.`);
      yield* lines.map(decoding.line);
    }
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    throw new UsageError(`Cannot read ${file}: ${messageOf(error)}`);
  }
  if (decoding && rest !== "") yield decoding.line(rest.replace(/\r$/, ""));
}

/** UTF-16 is decoded as it comes. Anything else is split as bytes, and then decoded line by line. */
function decodingOf(file: string, start: Buffer) {
  if (start[0] === 0x1f && start[1] === 0x8b)
    throw new UsageError(`${file} is gzip. Unpack it, or pipe it in and pass - for the file.`);
  const encoding = getBOMEncoding(start) ?? "utf-8";
  if (encoding === "utf-8") {
    return {
      chunk: (bytes: Buffer) => bytes.toString("latin1"),
      line: (text: string) => decodeText(Buffer.from(text, "latin1")),
    };
  }
  const decoder = new TextDecoder(encoding);
  return {
    chunk: (bytes: Buffer) => decoder.decode(bytes, { stream: true }),
    line: (text: string) => text,
  };
}
