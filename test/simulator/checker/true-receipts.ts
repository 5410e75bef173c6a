import { verify } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { describe } from "./answers.ts";
import { ownerOf, revisionAt } from "./model.ts";

/** Promise 5: a receipt exists only for a commit of that exact request, and names its witness. */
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
    const flaw = answer.receipt && flawOf(run, call);
    if (flaw) yield `${describe(call)} got a receipt, though ${flaw}`;
  }
}

function flawOf(run, call) {
  const { commits, adapters, publicKey, witnessKeyId } = run;
  const [header, payload, signature] = call.answer.receipt.jws.split(".");
  const signed = Buffer.from(`${header}.${payload}`);
  if (!verify(null, signed, publicKey, Buffer.from(signature, "base64url"))) {
    return "its signature is wrong";
  }
  const statement = JSON.parse(Buffer.from(payload, "base64url").toString());
  const { leaseId, effect, token, adapter: name } = call.input;
  const { attemptId, commitId } = statement;
  const wanted = { attemptId, commitId, effect, token };
  if (statement.leaseId !== leaseId || !commits.some((one) => isDeepStrictEqual(one, wanted))) {
    return "the target did not commit that request";
  }

  const { runsIn, replay, targets } = adapters[name];
  const witness = runsIn === "service" ? { kind: "service" } : { kind: "key", keyId: witnessKeyId };
  if (!isDeepStrictEqual(statement.witness, witness)) return "it names another witness";
  if (replay !== "deduplicated") return "its adapter does not deduplicate";
  const { tick } = run.passes.find((pass) => pass.leaseId === leaseId).event;
  const { pins } = revisionAt(run, call.owner, call.artifact, tick);
  const covers = (pin) => (fact) => ownerOf(call.owner, fact) === pin.owner && fact.key === pin.key;
  const bare = [...pins].find((pin) => !targets[0].protects.some(covers(pin)));
  return bare && `the token did not protect ${bare.name}`;
}
