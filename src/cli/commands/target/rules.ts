import { type Cause, type Finding, isBareRefusal } from "#core/fencing/report.ts";
import { DIGEST_HEADER, type Reason, requestDigest } from "#core/fencing/wire.ts";
import { Breach, DEADLINE_MS, type Probe } from "./probe.ts";

const RACERS = 8;
const RESOLVE_RACES = 6;
/** What most HTTP clients accept unasked, and what browsers and Workers do. */
const ENCODINGS = ["gzip, deflate", "gzip, deflate, br, zstd"];
const OLD_TOKEN = '"stillholds-verify-old"';

export interface Rule {
  /** As in docs/wire-profile.md. */
  id: string;
  says: string;
  /** When this one is broken, the rest would only repeat it. */
  basic?: boolean;
  check(probe: Probe, etag: string): Promise<void>;
}

const SEEN: Partial<Record<Cause, string>> = {
  unreachable: "no answer",
  timeout: "no answer in time",
  redirect: "a redirect",
  answer_too_large: "an answer over 64 KiB",
  unbound_answer: "an answer whose echoed fields, outcome or status are wrong or missing",
};

function describe(finding: Finding): string {
  if (finding.outcome === "committed") return "committed";
  if (isBareRefusal(finding)) return "a 412 that echoes nothing";
  if (finding.outcome === "not_committed") {
    const hint = finding.reason === "rejected" ? ": see --effect and --operation" : "";
    return `not_committed (${finding.reason}${hint})`;
  }
  const status = finding.status ? ` (HTTP ${finding.status})` : "";
  return `${SEEN[finding.cause] ?? "an answer with no outcome"}${status}`;
}

function expect(finding: Finding, wanted: "committed" | Reason, what: string): void {
  const got = finding.outcome === "not_committed" ? finding.reason : finding.outcome;
  if (got !== wanted) throw new Breach(`${what} got ${describe(finding)}, not ${wanted}`);
}

function expectSame(first: Finding, again: Finding, what: string): void {
  if (first.outcome === "not_committed") expect(again, first.reason, what);
  else expect(again, "committed", what);
  if ("commitId" in first && "commitId" in again && first.commitId !== again.commitId) {
    throw new Breach(`${what} got another commitId`);
  }
}

function expectError(finding: Finding, status: number, what: string): void {
  if (finding.outcome === "indeterminate" && finding.status === status) return;
  throw new Breach(`${what} got ${describe(finding)}, not ${status}`);
}

async function expectUnmoved(probe: Probe, etag: string, what: string): Promise<void> {
  if ((await probe.etag()) !== etag) throw new Breach(`${what} changed the record`);
}

async function commit(probe: Probe, etag: string) {
  const trial = probe.trial(etag);
  const first = await probe.send(trial);
  expect(first, "committed", "a request with the current ETag");
  return { trial, first, after: await probe.etag() };
}

export const RULES: Rule[] = [
  {
    id: "commit",
    says: "a matching token commits, the answer is bound, and the ETag moves",
    basic: true,
    async check(probe, etag) {
      const { after } = await commit(probe, etag);
      if (after === etag) throw new Breach("the ETag is the same after a commit");
    },
  },
  {
    id: "compression",
    says: "a client that accepts compression is given the same strong ETag",
    async check(probe, etag) {
      for (const encoding of ENCODINGS) {
        const given = (await probe.get(encoding)).headers.get("etag");
        if (given === etag) continue;
        const seen = given?.startsWith("W/") ? "a weak ETag" : given ? "another ETag" : "no ETag";
        throw new Breach(
          `a GET that accepts ${encoding} got ${seen}: answer it with Cache-Control: no-transform`,
        );
      }
    },
  },
  {
    id: "precondition",
    says: "any other token is refused with a bound 412",
    async check(probe, etag) {
      expect(await probe.send(probe.trial(OLD_TOKEN)), "token_moved", "a wrong token");
      await expectUnmoved(probe, etag, "a refused request");
    },
  },
  {
    id: "replay",
    says: "a repeat gets the stored answer, though the ETag has moved",
    async check(probe, etag) {
      const { trial, first, after } = await commit(probe, etag);
      expectSame(first, await probe.send(trial), "a repeat");
      await expectUnmoved(probe, after, "a repeat");
    },
  },
  {
    id: "conflict",
    says: "a known attempt id with another request is refused with 422",
    async check(probe, etag) {
      const { trial, after } = await commit(probe, etag);
      const other = probe.trial(after, { id: trial.id });
      expectError(await probe.send(other), 422, "another request under one id");
      expectError(await probe.resolve(other), 422, "a resolve for another request");
      await expectUnmoved(probe, after, "another request under one id");
    },
  },
  {
    id: "integrity",
    says: "a request whose headers and body disagree is refused with 400",
    async check(probe, etag) {
      const spoilt = [
        [DIGEST_HEADER, requestDigest("another body"), etag],
        ["idempotency-key", "another-attempt", etag],
        ["if-match", etag, OLD_TOKEN],
        ["if-match", "*", OLD_TOKEN],
      ] as const;
      for (const [name, value, token] of spoilt) {
        const finding = await probe.send(probe.trial(token), (init) => ({
          ...init,
          headers: { ...init.headers, [name]: value },
        }));
        expectError(finding, 400, `a wrong ${name} header`);
      }
      await expectUnmoved(probe, etag, "a spoilt request");
    },
  },
  {
    id: "deadline",
    says: "no effect starts after the deadline",
    async check(probe, etag) {
      const late = probe.trial(etag, { inMs: -DEADLINE_MS });
      expect(await probe.send(late), "deadline_passed", "a request a minute late");
      await expectUnmoved(probe, etag, "a late request");
    },
  },
  {
    id: "resolve",
    says: "resolve gives the stored answer, for a commit and for a refusal",
    async check(probe, etag) {
      const { trial, first, after } = await commit(probe, etag);
      expectSame(first, await probe.resolve(trial), "resolving a commit");
      const refused = probe.trial(OLD_TOKEN);
      const refusal = await probe.send(refused);
      // Otherwise the precondition rule has already said so.
      if (refusal.outcome !== "not_committed") return;
      expectSame(refusal, await probe.resolve(refused), "resolving a refusal");
      await expectUnmoved(probe, after, "a resolve");
    },
  },
  {
    id: "cancel",
    says: "resolving an unknown attempt cancels it for good",
    async check(probe, etag) {
      const trial = probe.trial(etag);
      expect(await probe.resolve(trial), "cancelled", "resolving an unknown attempt");
      expect(await probe.send(trial), "cancelled", "the request that came after its resolve");
      await expectUnmoved(probe, etag, "a cancelled request");
    },
  },
  {
    id: "atomic",
    says: "requests that race agree on one outcome",
    async check(probe, etag) {
      const race = (send: () => Promise<Finding>) =>
        Promise.all(Array.from({ length: RACERS }, send));
      const trial = probe.trial(etag);
      const copies = await race(() => probe.send(trial));
      for (const copy of copies) {
        expect(copy, "committed", "one of several copies sent at once");
        expectSame(copies[0] ?? copy, copy, "one of several copies sent at once");
      }

      const shared = await probe.etag();
      const rivals = await race(() => probe.send(probe.trial(shared)));
      const winners = rivals.filter(({ outcome }) => outcome === "committed").length;
      if (winners !== 1) throw new Breach(`${winners} of ${RACERS} rivals for one ETag committed`);

      for (let round = 0; round < RESOLVE_RACES; round++) {
        const raced = probe.trial(await probe.etag());
        const [sent, resolved] = await Promise.all([probe.send(raced), probe.resolve(raced)]);
        expectSame(sent, resolved, "a resolve that raced its request");
        if (sent.outcome !== "committed") await expectUnmoved(probe, raced.token, "a refusal");
      }
    },
  },
];
