import type { SourceConfig } from "#core/schemas/source.ts";
import type { KindName } from "#core/source-kinds.ts";
import type { Provider } from "#shared/providers/provider.ts";
import { github } from "./github/index.ts";
import type { SourceKind } from "./kind.ts";
import { push } from "./push/index.ts";
import { url } from "./url/index.ts";

export const KINDS = {
  push,
  github,
  url,
} satisfies { [Name in KindName]: SourceKind<Name> };

/** The kind that some settings name. Its methods must be given those same settings. */
export const kindOf = ({ kind }: { kind: KindName }): SourceKind => KINDS[kind];

/** Who signs a source's webhooks. Undefined if it takes none. */
export const providerOf = (config: SourceConfig | null): Provider | undefined =>
  config ? kindOf(config).webhooks?.provider(config) : undefined;
