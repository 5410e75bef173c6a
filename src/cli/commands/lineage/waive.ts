import { factLabel } from "../../io/arguments.ts";
import { UsageError } from "../../io/errors.ts";
import { lineageOf, type Shared, show } from "../../io/session.ts";

interface Options extends Shared {
  source?: string;
  for?: number;
  reason?: string;
  end?: boolean;
}

export async function waive(key: string, options: Options): Promise<void> {
  const { source, for: forMs, reason, end } = options;
  const { facts } = lineageOf(options);
  const name = factLabel({ source, key });
  if (end && forMs === undefined) {
    const answer = await facts.endWaiver({ source, key });
    show(options, answer, () => [`${name} ${answer.ended ? "is no longer" : "was not"} waived.`]);
    return;
  }
  if (end || forMs === undefined || !reason)
    throw new UsageError("Give --for and --reason to grant a waiver, or --end alone to end one.");
  const waiver = await facts.waive({ source, key, forMs, reason });
  show(options, { waiver }, () => [
    `${name} passes at declared assurance until ${waiver.until}, or until it is read again.`,
  ]);
}
