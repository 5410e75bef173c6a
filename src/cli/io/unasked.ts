import { describeUnasked } from "#client/pages.ts";
import { EXIT } from "./errors.ts";

/** For a list that spans history's databases. One that lacks some is printed, says so, and exits 1. */
export function watchUnasked() {
  const unasked = new Set<number>();
  return {
    onUnaskedDatabases(numbers: number[]): void {
      for (const number of numbers) unasked.add(number);
      process.exitCode = EXIT.failed;
    },
    /** For `--json`. */
    fields: () => (unasked.size > 0 ? { unaskedDatabases: [...unasked] } : {}),
    lines: () => (unasked.size > 0 ? [describeUnasked([...unasked])] : []),
  };
}
