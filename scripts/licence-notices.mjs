import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^.*node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/;

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[sc]e|notice)(\.|$)/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}

/**
 * A build plugin that writes the licence of every package whose code went into a bundle.
 *
 * @param copied Paths of other packages' files that are shipped as they are.
 */
export function licenceNotices(fileName, copied = []) {
  return {
    name: "licence-notices",
    generateBundle(_, bundle) {
      const paths = [...copied, ...Object.values(bundle).flatMap((chunk) => chunk.moduleIds ?? [])];
      const folders = new Set(paths.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
      if (folders.size === 0) return;
      const source = [...folders]
        .sort()
        .map(noticeOf)
        .join(`\n\n${"-".repeat(80)}\n\n`);
      this.emitFile({ type: "asset", fileName, source: `${source}\n` });
    },
  };
}
