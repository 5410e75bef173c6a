import { jsonOf } from "./arguments.ts";
import { linesOf } from "./lines.ts";

/** The values of a JSON Lines file, each with its place for a message. Blank lines are passed over. */
export async function* jsonLinesOf(
  file: string,
): AsyncGenerator<{ value: unknown; place: string }> {
  let number = 0;
  for await (const line of linesOf(file)) {
    const place = `Line ${++number} of ${file}`;
    if (line.trim() !== "") yield { value: jsonOf(line, place), place };
  }
}
