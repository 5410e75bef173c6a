import * as z from "zod/mini";
import type { Context } from "../context.ts";
import { fail, pass, unknown } from "../verdict.ts";
import { type Definition, pinOf } from "./definition.ts";
import { commitId } from "./fields.ts";
import type { Flag } from "./flags.ts";

/** Git dies on a bad `@{…}`, which would cost every other claim its answer. */
const REVISION = /^(?!.*@\{)[^\s\p{Cc}:-][^\s\p{Cc}:]{0,255}$/u;

// A refinement stays out of the JSON Schema, where model providers would refuse this pattern.
const revision = z
  .string()
  .check(z.refine((text) => REVISION.test(text), "must be a commit, a branch or a tag"));

export const schema = z.strictObject({
  type: z.literal("git_commit_reachable"),
  commit: revision,
  ref: z.optional(revision),
  pin: z.optional(z.strictObject({ id: commitId })),
});

async function tipOf(ref: string, context: Context): Promise<string | undefined> {
  if (ref === "HEAD") return (await context.files()).tree.commit;
  // A clone made for CI often has the remote's branch and no local one.
  return (await context.git.commit(ref)) ?? context.git.commit(`refs/remotes/origin/${ref}`);
}

const COMMIT: Flag = { usage: "--commit <commit>", help: "the commit, for git_commit_reachable" };
const REF: Flag = {
  usage: "--ref <ref>",
  help: "the branch or tag that must contain it (default: HEAD)",
};

export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: { git_commit_reachable: "a commit is an ancestor of a ref" },
  unknownWhen: "the ref is not in this clone, or a shallow clone does not reach the commit",
  follows: "files",
  typed: {
    flags: [COMMIT, REF],
    needs: "--commit COMMIT",
    build: ({ text }) => (text(COMMIT) ? [{ commit: text(COMMIT), ref: text(REF) }] : []),
  },
  describe: ({ commit, ref = "HEAD" }) => `${commit} in ${ref}`,

  async pin(predicate, { git }) {
    const id = await git.commit(predicate.commit);
    if (!id) throw new Error(`${predicate.commit} is not a commit in this clone`);
    return { ...predicate, pin: { id } };
  },

  async check(predicate, context) {
    const { id } = pinOf(predicate);
    const { ref = "HEAD" } = predicate;
    const tip = await tipOf(ref, context);
    if (!tip) return unknown(`${ref} is not in this clone`);
    if ((await context.git.ancestors(tip)).has(id)) return pass();
    const commit = `commit ${id.slice(0, 12)}`;
    return (await context.git.isShallow())
      ? unknown(`this shallow clone does not reach ${commit} (git fetch --unshallow)`)
      : fail(`${commit} is not an ancestor of ${ref}`);
  },
};
