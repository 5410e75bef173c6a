import { type Command, Option } from "commander";
import { type Lease, lease as leaseSchema } from "#core/schemas/lease.ts";
import { revisionLabel } from "../../io/arguments.ts";
import { UsageError } from "../../io/errors.ts";
import { jsonOption, lineageOption, type SharedOptions } from "../../io/options.ts";
import { columns, show } from "../../io/output.ts";
import { all, lineageOf } from "../../io/service.ts";

interface RevokeOptions extends SharedOptions {
  all?: boolean;
  reason?: string;
}

export function listCommand(command: Command): void {
  command
    .description("List leases, oldest first")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .addOption(new Option("--state <state>", "only these").choices(leaseSchema.shape.state.options))
    .action(list);
}

export function revokeCommand(command: Command): void {
  command
    .arguments("[lease]")
    .description("End one unused lease, or all of them")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .option("--all", "every open lease of the lineage, in one step")
    .option("--reason <text>", "why, for whoever is denied")
    .action(revoke);
}

async function list(options: SharedOptions & { state?: Lease["state"] }): Promise<void> {
  const every = await all(lineageOf(options).leases.list());
  const leases = every.filter(({ state }) => state === (options.state ?? state));
  const rows = leases.map((lease) => [
    lease.id,
    lease.state,
    revisionLabel(lease.artifact),
    `${lease.operation} on ${lease.target}`,
    lease.state === "open" ? `until ${lease.expiresAt}` : (lease.code ?? lease.outcome ?? ""),
  ]);
  show(options, { leases }, () =>
    rows.length > 0 ? columns(rows) : ["There are no such leases."],
  );
}

async function revoke(id: string | undefined, options: RevokeOptions): Promise<void> {
  if ((id === undefined) !== (options.all === true))
    throw new UsageError("Give a lease's id, or --all: one of the two.");
  const { leases } = lineageOf(options);
  const reason = options.reason || undefined;
  if (id === undefined) {
    const answer = await leases.revokeAll(reason);
    show(options, answer, () => [`Leases that were ended: ${answer.revoked}.`]);
  } else {
    const lease = await leases.revoke(id, reason);
    show(options, { lease }, () => [`${lease.id} is ${lease.state}.`]);
  }
}
