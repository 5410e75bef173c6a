import { verify } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { describe } from "./answers.ts";
import { ownerOf, revisionAt } from "./model.ts";

/** Promise 5: a receipt or an attestation exists only for a commit of that exact request, and says truly what guarded it. */
export function* trueReceipts(run) {
  const sends = run.operations.flatMap(({ sent }) => sent ?? []);
  for (const call of run.operations) {
    const { answer = {} } = call;
    for (const attempt of answer.attempts ?? (answer.attempt ? [answer.attempt] : [])) {
      const told = `${describe(call)} called ${attempt.id} ${attempt.state}`;
      const commit = run.commits.find(({ attemptId }) => attemptId === attempt.id);
      if (attempt.state === "disputed") yield `${told}, though the target never contradicts itself`;
      if (attempt.state === "not_committed" && commit) yield `${told}, though the target ran it`;
      if (attempt.state === "committed" && attempt.outcome.commitId !== commit?.commitId) {
        yield `${told}, though the target made no such commit`;
      }
      if (call.stage !== "recovered") continue;
      const count = sends.filter((id) => id === attempt.id).length;
      const most = attempt.precondition.replay === "deduplicated" ? attempt.sends : 1;
      if (count > most) yield `${attempt.id} was sent ${count} times, and may be sent ${most}`;
    }
    for (const kind of ["receipt", "attestation"]) {
      const flaw = answer[kind] && flawOf(run, call, kind);
      if (flaw) yield `${describe(call)} got a signed ${kind}, though ${flaw}`;
    }
    if (answer.attempt?.state === "committed" && !answer.receipt === !answer.attestation)
      yield `${describe(call)} did not get exactly one of a receipt and an attestation`;
  }
}

const decode = (part) => JSON.parse(Buffer.from(part, "base64url").toString());

function flawOf(run, call, kind) {
  const { commits, adapters, publicKey, witnessKeyId } = run;
  const [header, payload, signature] = call.answer[kind].jws.split(".");
  const signed = Buffer.from(`${header}.${payload}`);
  if (!verify(null, signed, publicKey, Buffer.from(signature, "base64url"))) {
    return "its signature is wrong";
  }
  if (decode(header).typ !== `stillholds-${kind}+json`) return "it has the other kind's type";
  const statement = decode(payload);
  const { leaseId, effect, adapter: name } = call.input;
  const { runsIn, replay, targets, request } = adapters[name];
  const hasToken = !request || Object.values(request.headers).includes("{token}");
  const token = hasToken ? call.input.token : undefined;
  const { attemptId, commitId } = statement;
  const wanted = { attemptId, commitId, effect, token };
  if (statement.leaseId !== leaseId || !commits.some((one) => isDeepStrictEqual(one, wanted))) {
    return "the target did not commit that request";
  }

  const byKey = runsIn === "client" || call.call === "found";
  const witness = byKey ? { kind: "key", keyId: witnessKeyId } : { kind: "service" };
  if (!isDeepStrictEqual(statement.witness, witness)) return "it names another witness";
  const { tick } = run.passes.find((pass) => pass.leaseId === leaseId).event;
  const { pins } = revisionAt(run, call.owner, call.artifact, tick);
  const named = (facts) => facts.map((fact) => `${ownerOf(call.owner, fact)} ${fact.key}`).sort();
  const required = [...new Set([...pins].map(({ owner, key }) => `${owner} ${key}`))].sort();
  const enforced = required.filter((fact) => named(targets[0].protects).includes(fact));
  const bare = required.filter((fact) => !enforced.includes(fact));
  const shortfall =
    (request && "its target is an ordinary one") ||
    (replay !== "deduplicated" && "its adapter does not deduplicate") ||
    (bare[0] && `the token did not protect ${bare[0]}`);
  if (kind === "receipt") return shortfall;
  if (!shortfall) return "the commit was fenced";
  if (!isDeepStrictEqual(named(statement.enforced), enforced))
    return `the target enforced [${enforced}]`;
  const listed = [named(statement.gateChecked), statement.gateCheckedCount];
  return !isDeepStrictEqual(listed, [bare, bare.length]) && `only the gate checked [${bare}]`;
}
