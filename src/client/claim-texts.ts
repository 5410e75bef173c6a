import { LIMITS } from "#core/limits.ts";
import type { ClaimRef, ClaimTexts } from "#core/schemas/claim.ts";
import type { TextOf } from "#core/synced-claim.ts";
import { StillholdsError } from "./error.ts";
import type { Lineage } from "./lineage.ts";
import type { CallOptions } from "./transport.ts";

const nameOf = ({ id, revision }: ClaimRef) => `${revision ?? ""}/${id}`;

/** The sentences of one lineage's synced claims. `textOf` notes what it lacks, and `load` gets that. */
export class ClaimSentences {
  readonly #known = new Map<string, { text: string | undefined; at: number }>();
  readonly #wanted = new Map<string, ClaimRef>();

  /** @param keepMs How long an answer is used before it is asked for again. */
  constructor(
    private readonly lineage: Lineage,
    private readonly keepMs = Infinity,
  ) {}

  readonly textOf: TextOf = (claim) => {
    const known = this.#known.get(nameOf(claim));
    if (!known || Date.now() - known.at > this.keepMs) this.#wanted.set(nameOf(claim), claim);
    return known?.text;
  };

  /**
   * Resolves to whether anything was asked for. History outlives its lineage, so a claim that cannot
   * be read is no error: it goes by its id.
   */
  async load(options?: CallOptions): Promise<boolean> {
    const { transport, base } = this.lineage;
    const wanted = [...this.#wanted.values()];
    this.#wanted.clear();
    for (let first = 0; first < wanted.length; first += LIMITS.defaultPageItems) {
      const claims = wanted.slice(first, first + LIMITS.defaultPageItems);
      const answer = await transport
        .post<ClaimTexts>(`${base}/claims/read`, { claims }, options)
        .catch((error) => {
          if (!(error instanceof StillholdsError)) throw error;
        });
      for (const [index, claim] of claims.entries()) {
        const text = answer ? answer.texts[index] : this.#known.get(nameOf(claim))?.text;
        this.#known.set(nameOf(claim), { text: text ?? undefined, at: Date.now() });
      }
    }
    return wanted.length > 0;
  }
}

/** What `word` gives once it has the sentence of each claim that it asks for. It may run twice. */
export async function withClaimTexts<Result>(
  lineage: Lineage,
  word: (textOf: TextOf) => Result,
): Promise<Result> {
  const sentences = new ClaimSentences(lineage);
  const first = word(sentences.textOf);
  return (await sentences.load()) ? word(sentences.textOf) : first;
}
