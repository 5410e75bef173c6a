import type { Lineage } from "#client/index.ts";

/** What a lineage's page gives to each of its tabs. */
export interface TabProps {
  lineage: Lineage;
  query: URLSearchParams;
}
