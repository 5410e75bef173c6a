import { posix } from "node:path";
import { isWithin } from "../../glob.ts";
import { parentOf } from "../repository/paths.ts";
import { nearMiss } from "../repository/spelling.ts";
import { type Kind, removed } from "./kind.ts";
import { judgePath } from "./path-fault.ts";

const MODULE =
  /^(github\.com|gitlab\.com|golang\.org|gopkg\.in|go\.[\w.]+|[\w.]+\.(io|org|com|dev|net))(\/[\w.~-]+)+$/;

const modulesIn = (text: string): string[] => text.match(/\b[\w-]+(\.[\w-]+)+\/[\w./~-]+/g) ?? [];

/** A Go module or one of its packages, in inline code, in prose or in an example's imports. */
export const goModule: Kind = {
  noun: "module",
  inCode: (name) => (MODULE.test(name) ? [{ name }] : []),
  // In prose it may as well be the address of a page, so only history can show that it is dead.
  inProse: (prose) =>
    (prose.match(/(?<=^|[\s(*"])[\w.-]+\.[a-z]+\/[\w./~-]*\w/g) ?? [])
      .filter((name) => MODULE.test(name))
      .map((name) => ({ name, weight: "faint" })),
  inBlock: ({ lines, language }) =>
    (language === "go" ? lines : []).flatMap((sentence) => {
      const name = /^(?:import )?(?:[\w.]+ )?"([^"]+)"$/.exec(sentence.text)?.[1] ?? "";
      return MODULE.test(name) ? [{ name, sentence }] : [];
    }),

  async judge(mention, repository) {
    const { name, example, sentence, weight = "firm" } = mention;
    const { paths, past } = repository;
    const manifests = paths.named("go.mod");
    const texts = await Promise.all(manifests.map((path) => repository.text(path)));
    const [own] = manifests
      .map((path, at) => ({ path, module: /^module\s+(\S+)/m.exec(texts[at] ?? "")?.[1] ?? "\0" }))
      .filter(({ module }) => isWithin(name, module))
      .sort((a, b) => b.module.length - a.module.length);
    if (own) {
      // `pkg/kiln.Timer` is a type in the package pkg/kiln.
      const folder = posix.join(
        "/",
        parentOf(own.path),
        name.slice(own.module.length).replace(/\.\w+$/, ""),
        "/",
      );
      const fault = await judgePath({ ...mention, name: folder, weight }, repository);
      return fault && { ...fault, replacement: undefined };
    }
    const required = texts.flatMap(modulesIn);
    const provides = (module: string) => isWithin(name.replace(/\.[A-Z]\w*$/, ""), module);
    if (manifests.length === 0 || required.some(provides)) return undefined;
    const unversioned = (module: string) => module.replace(/[/.]v\d+(?=\/|$)/, "");
    const suggestion =
      required.find((module) => isWithin(unversioned(name), unversioned(module))) ??
      nearMiss(name, required);
    for (const path of manifests) {
      for (const change of await past.changesTo(path)) {
        if (!modulesIn(await past.text(change.before)).some(provides)) continue;
        if (weight === "faint" && change.age > (await past.writtenAt(mention))) return undefined;
        return { ...removed(change, `removed it from ${path}`, true), suggestion };
      }
    }
    const hosted = /^(git(hub|lab)\.com\/[^/]+\/[^/]|go)/.test(name);
    if (example || !hosted || weight === "faint") return undefined;
    // Any repository's address looks like a module, so something must show that one is meant.
    const meant =
      suggestion !== undefined ||
      repository.shallow ||
      sentence.block.kind === "code" ||
      /\b(go\.mod|depend\w+|import\w*)\b/i.test(sentence.text) ||
      modulesIn(sentence.text).some((other) => required.includes(other));
    return meant ? { certain: false, problem: "is not in go.mod", suggestion } : undefined;
  },
};
