import type { Command } from "commander";
import { type Allow, leaseInput } from "#core/schemas/lease.ts";
import { validate } from "#core/validate.ts";
import { revisionOf } from "../../io/arguments.ts";
import { jsonOption, lineageOption, parseDuration, type SharedOptions } from "../../io/options.ts";
import { show } from "../../io/output.ts";
import { lineageOf } from "../../io/service.ts";
import { digestsOf } from "../gate/bound-files.ts";
import { say, sayWaivers, unlessDenied } from "../gate/decision.ts";
import {
  afterDashes,
  type EffectOptions,
  effectOf,
  requireEffect,
  type TermOptions,
  termsOf,
  withEffect,
  withTerms,
} from "../gate/effect.ts";
import { evidenceOf, type ReadOptions, readsOf, withReads } from "../gate/reads.ts";

interface LeaseOptions extends SharedOptions, EffectOptions, TermOptions {
  ttl?: number;
  authority?: string;
  idempotencyKey?: string;
}

type ValidateOptions = SharedOptions & EffectOptions & ReadOptions;

export function leaseCommand(command: Command): void {
  command
    .arguments("<id@revision> [command...]")
    .description("Take a lease on the command after --, and print its id")
    .addOption(jsonOption())
    .addOption(lineageOption());
  withTerms(withEffect(command), "declared, observed or revalidated")
    .option("--ttl <duration>", "how long it lasts", parseDuration)
    .option("--authority <name>", "accept evidence from this authority only")
    .option("--idempotency-key <key>", "makes the command safe to run again")
    .action(acquire);
}

export function validateCommand(command: Command): void {
  command
    .arguments("<lease> [command...]")
    .description("Ask what the gate would say, and neither use the lease nor run anything")
    .addOption(jsonOption())
    .addOption(lineageOption());
  withReads(withEffect(command)).action(validateLease);
}

async function acquire(revision: string, words: string[], options: LeaseOptions): Promise<void> {
  const { leases } = lineageOf(options);
  const { ttl, authority, idempotencyKey, file = [] } = options;
  const input = validate(leaseInput, {
    artifact: revisionOf(revision),
    effect: requireEffect(afterDashes(words), options, await digestsOf(file, words)),
    ...termsOf(options),
    ttlMs: ttl,
    authority,
  });
  const acquired = await unlessDenied(options, () => leases.acquire(input, { idempotencyKey }));
  if (!acquired) return;
  const { lease } = acquired;
  // A repeated request is given its first lease, in whatever state that is.
  say(lease.state === "open" ? `Leased until ${lease.expiresAt}.` : `The lease is ${lease.state}.`);
  show(options, { lease }, () => [lease.id]);
}

async function validateLease(id: string, words: string[], options: ValidateOptions): Promise<void> {
  const lineage = lineageOf(options);
  const effect = effectOf(afterDashes(words), options, await digestsOf(options.file ?? [], words));
  const reads = await readsOf(options);
  const allow = await unlessDenied<Allow>(options, async () =>
    lineage.leases.validate(id, {
      effect,
      reads,
      evidence: await evidenceOf(lineage, id, options),
    }),
  );
  if (!allow) return;
  sayWaivers(allow);
  show(options, allow, () => [`${id} holds. Only the gate allows its effect.`]);
}
