import { type Command, Option } from "commander";
import { listClaims, showClaim } from "#claims/list.ts";
import { describePredicate, listPredicates } from "#claims/predicates/index.ts";
import type { ClaimState } from "#claims/state.ts";
import { CLAIM_STATES } from "#claims/state.ts";
import { jsonOption, type SharedOptions } from "../../io/options.ts";
import { detail, type Line, paint, print, printJson, show, tell } from "../../io/output.ts";
import { explain, headline } from "./explain.ts";

export const evidenceOf = ({
  while: predicates,
  dependsOn = [],
}: ReturnType<typeof showClaim>): Line[] => [
  ...predicates.map((predicate) => detail("while", describePredicate(predicate))),
  ...dependsOn.map((id) => detail("depends on", id)),
];

export function listCommand(command: Command): void {
  command
    .description("list the claims as last recorded")
    .addOption(new Option("--state <state>", "only those in this state").choices(CLAIM_STATES))
    .addOption(jsonOption())
    .action(list);
}

export function showCommand(command: Command): void {
  command
    .arguments("<id>")
    .description("show one claim with its evidence")
    .addOption(jsonOption())
    .action(showOne);
}

export function predicatesCommand(command: Command): void {
  command.description("list what a claim can rest on").addOption(jsonOption()).action(predicates);
}

export function showOne(id: string, options: SharedOptions): void {
  const claim = showClaim(id);
  const { confidence, pinnedAt } = claim;
  show(options, claim, () => [
    ...explain(claim, claim.changed.length),
    ...evidenceOf(claim),
    ...(confidence === undefined ? [] : [detail("confidence", String(confidence))]),
    detail("pinned", pinnedAt),
  ]);
}

function list({ state, json }: { state?: ClaimState; json?: boolean }) {
  const claims = listClaims({ state });
  if (json) return printJson({ claims });
  if (claims.length === 0) tell(`There are no ${state ? `${state} ` : ""}claims.`);
  print(claims.map((claim) => headline(claim, "invalidated".length)));
}

function predicates(options: SharedOptions): void {
  const known = listPredicates();
  show(options, { predicates: known }, () =>
    known.flatMap(({ type, holdsWhile, unknownWhen }) => [
      paint("bold", type),
      `  holds while   ${holdsWhile}`,
      `  unknown when  ${unknownWhen}`,
    ]),
  );
}
