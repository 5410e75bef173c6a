import { anchor } from "./anchor.ts";
import { drawnTree } from "./drawn-tree.ts";
import { field } from "./field.ts";
import { flag } from "./flag.ts";
import { globs } from "./globs.ts";
import { goModule } from "./go-module.ts";
import { imported } from "./imported.ts";
import type { Kind } from "./kind.ts";
import { module } from "./module.ts";
import { dependency } from "./package.ts";
import { packageScript } from "./package-script.ts";
import { path } from "./path.ts";
import { symbol } from "./symbol.ts";
import { target } from "./target.ts";
import { url } from "./url.ts";
import { variable } from "./variable.ts";
import { version } from "./version.ts";

/** Every kind of reference. A span of inline code goes to the first one that can read it. */
export const KINDS: readonly Kind[] = [
  url,
  goModule,
  path,
  anchor,
  drawnTree,
  globs,
  packageScript,
  target,
  module,
  imported,
  flag,
  variable,
  symbol,
  field,
  dependency,
  version,
];
