import { inspect, isDeepStrictEqual } from "node:util";
import type { Stillholds } from "#client/stillholds.ts";
import { paint, print } from "../io/output.ts";

/** Prints what the service answered, and counts the answers that were not the expected ones. */
export class Narrator {
  surprises = 0;
  #steps = 0;

  step(title: string): void {
    print(["", paint("bold", `${++this.#steps}. ${title}`)]);
  }

  /**
   * @param said The service's answer, in a line.
   * @param got The parts of the answer that matter, to be compared with `expected`.
   */
  show<T>(label: string, said: string, got: T, expected: T): void {
    const ok = isDeepStrictEqual(got, expected);
    print([paint(ok ? "green" : "red", ok ? "   ✓" : "   ✗", ` ${label.padEnd(14)} ${said}`)]);
    if (ok) return;
    this.surprises++;
    print([`     expected ${inspect(expected)}, got ${inspect(got)}`]);
  }

  note(text: string): void {
    print([paint("dim", `     ${text}`)]);
  }
}

/** What each story of the demo is given. */
export interface Stage {
  /** With the admin key. The service may call loopback, and Cron runs every second. */
  stillholds: Stillholds;
  /** A temporary folder. */
  folder: string;
  narrator: Narrator;
}
