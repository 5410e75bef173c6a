import { type Command, Option } from "commander";
import * as z from "zod";
import { StillholdsError } from "#client/error.ts";
import {
  APPROVAL_STATES,
  type ApprovalDetail,
  type ApprovalState,
} from "#core/schemas/approval.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
import {
  jsonOption,
  lineageOption,
  narrowedByLineage,
  repeated,
  type SharedOptions,
} from "../../io/options.ts";
import { show, tell } from "../../io/output.ts";
import { all, connect } from "../../io/service.ts";
import { watchUnasked } from "../../io/unasked.ts";
import { fileDigest } from "../gate/bound-files.ts";
import { detailLines, effectLines, listLines, standingLine } from "./lines.ts";

interface ListOptions extends SharedOptions {
  state: ApprovalState;
}

interface DecideOptions extends SharedOptions {
  note?: string;
  file?: string[];
}

const withFiles = z.object({ files: z.record(z.string(), z.unknown()) });

export function listCommand(command: Command): void {
  narrowedByLineage(command, "only this lineage")
    .description("List what waits for approval, oldest first")
    .addOption(jsonOption())
    .addOption(
      new Option("--state <state>", "those in this state")
        .choices(APPROVAL_STATES)
        .default("pending"),
    )
    .action(list);
}

export function showCommand(command: Command): void {
  onOne(command, "Show a request's exact effect, and the facts that it rests on").action(
    async (id: string, options: SharedOptions) => {
      const approval = await find(id, command);
      show(options, { approval }, () => detailLines(approval));
    },
  );
}

export function approveCommand(command: Command): void {
  deciding("approve", "Approve a request")(command);
  command.option(
    "--file <path>",
    "only if the effect binds this very content (repeatable)",
    repeated,
  );
}

export const rejectCommand = deciding("reject", "Reject a request");
export const withdrawCommand = deciding("withdraw", "Take a request back before it is used");

function onOne(command: Command, description: string): Command {
  return command
    .arguments("<id>")
    .description(description)
    .addOption(jsonOption())
    .addOption(lineageOption("its lineage, which saves looking it up"));
}

function deciding(step: "approve" | "reject" | "withdraw", description: string) {
  return (command: Command): void => {
    onOne(command, description)
      .option("--note <text>", "why, for the asker and other approvers")
      .action(async (id: string, options: DecideOptions) => {
        const asked = await find(id, command);
        await requireBound(options.file ?? [], asked);
        const { approvals } = connect().lineage(asked.lineage);
        try {
          const approval = await approvals[step](id, options.note || undefined);
          show(options, { approval }, () => [standingLine(approval), ...effectLines(asked)]);
        } catch (error) {
          if (!(error instanceof StillholdsError) || error.code !== "approval_ended") throw error;
          const approval = await approvals.get(id);
          tell(`stillholds: ${error.message}`);
          show(options, { approval }, () => detailLines(approval));
          process.exitCode = EXIT.failed;
        }
      });
  };
}

/** An approver sees only a bound file's digest. This ties it to the file that they have looked at. */
async function requireBound(files: string[], { id, effect }: ApprovalDetail): Promise<void> {
  const bound = Object.values(withFiles.safeParse(effect).data?.files ?? {});
  for (const file of files) {
    if (bound.includes(await fileDigest(file))) continue;
    throw new UsageError(
      `${id} binds no file with the content of ${file}, so it was not approved.`,
    );
  }
}

/** A lineage from the environment is only the first place to look, since the id alone is enough. */
async function find(id: string, command: Command): Promise<ApprovalDetail> {
  const stillholds = connect();
  const { lineage } = command.opts<SharedOptions>();
  if (!lineage) return stillholds.approvals.get(id);
  try {
    return await stillholds.lineage(lineage).approvals.get(id);
  } catch (error) {
    const isElsewhere = error instanceof StillholdsError && [403, 404].includes(error.status ?? 0);
    if (!isElsewhere || command.getOptionValueSource("lineage") !== "env") throw error;
    return stillholds.approvals.get(id);
  }
}

async function list(options: ListOptions): Promise<void> {
  const { lineage, state } = options;
  const { onUnaskedDatabases, ...unasked } = watchUnasked();
  const approvals = await all(
    lineage
      ? connect().lineage(lineage).approvals.list({ state })
      : acrossLineages(state, onUnaskedDatabases),
  );
  show(options, { approvals, ...unasked.fields() }, () => {
    const lines = [...(approvals.length > 0 ? listLines(approvals) : []), ...unasked.lines()];
    return lines.length > 0 ? lines : [`No request is ${state}.`];
  });
}

function acrossLineages(state: ApprovalState, onUnaskedDatabases: (numbers: number[]) => void) {
  if (state === "pending" || state === "approved")
    return connect().approvals.list({ state }, { onUnaskedDatabases });
  throw new UsageError(`Only a lineage lists what is ${state}. Name one with --lineage.`);
}
