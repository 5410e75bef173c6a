import { fencedHandler } from "#target/index.ts";

export const TOKEN = '"1"';

/** A cooperating target in memory. Its ETag never moves, so only the attempt's id stops a repeat. */
export function memoryTarget() {
  const answers = new Map();
  const effects = [];
  const store = {
    synchronous: true,
    async settle({ attemptId, etag, refusal, write, commit }) {
      if (!answers.has(attemptId)) answers.set(attemptId, refusal(etag()) ?? commit(write()));
      return answers.get(attemptId);
    },
  };
  const handle = fencedHandler({
    store,
    etag: () => TOKEN,
    write: (_, { effect }) => void effects.push(effect),
  });
  return {
    effects,
    answers,
    handle,
    /** The target as a page of `startOrigin`. */
    async page({ method, headers, body }) {
      const answer = await handle(new Request("http://target/", { method, headers, body }));
      return { status: answer.status, body: await answer.text() };
    },
  };
}
