/** Thrown once a {@link Budget} is used up. It is made once, since making an error is slow. */
export const OVER_BUDGET = new Error("The work is past its budget.");

/**
 * Counts work in steps, so that the same input stops at the same point on every machine. A step is
 * about one operation of an expression, one JSON value visited, or 16 characters of text.
 */
export class Budget {
  #left: number;

  /** @param within A wider budget that every step is also taken from. */
  constructor(
    steps: number,
    private readonly within?: Budget,
  ) {
    this.#left = steps;
  }

  get left(): number {
    return Math.min(this.#left, this.within?.left ?? Infinity);
  }

  get isOverspent(): boolean {
    return this.left < 0;
  }

  /** Call before the work is done. Throws {@link OVER_BUDGET} if it may not be. */
  spend(steps: number): void {
    // Work that is refused is never done, so the wider budget does not pay for it.
    this.#left -= steps;
    if (this.#left < 0) throw OVER_BUDGET;
    this.within?.spend(steps);
  }

  /** Gives back steps that were set aside and not used. An overspent budget stays so. */
  refund(steps: number): void {
    if (this.isOverspent) return;
    this.#left += steps;
    this.within?.refund(steps);
  }
}

/** The steps that it takes to read a text. */
export function stepsToRead(text: { length: number }): number {
  return 1 + (text.length >> 4);
}
