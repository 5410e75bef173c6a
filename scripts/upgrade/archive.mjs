import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";

/** The files below a folder, by paths with `/`. */
export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => statSync(join(folder, name)).isFile())
    .map((name) => name.replaceAll(sep, "/"))
    .sort();

/** One small file that holds a folder's names and bytes, and no owners or times. */
export function pack(folder, file) {
  const files = filesIn(folder).map((name) => [name, readFileSync(join(folder, name), "latin1")]);
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
  writeFileSync(file, brotliCompressSync(JSON.stringify(Object.fromEntries(files)), { params }));
}

export function unpack(file, folder) {
  const files = JSON.parse(brotliDecompressSync(readFileSync(file)).toString());
  for (const [name, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), bytes, "latin1");
  }
  return folder;
}
