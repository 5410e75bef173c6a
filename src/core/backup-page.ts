import { digest } from "./digest.ts";
import type { BackupPage } from "./schemas/backup.ts";

export function sealPage(page: Omit<BackupPage, "digest">): BackupPage {
  return { ...page, digest: digest("export", page) };
}

/** Why a page of an export cannot come after `previous`, or first if there is none. */
export function pageFlaw(
  { digest: claimed, ...page }: BackupPage,
  previous: Pick<BackupPage, "next"> | undefined,
): string | undefined {
  if (digest("export", page) !== claimed) return "does not match its digest, so it was altered";
  if (!previous) return page.after === null && page.start ? undefined : "is not an export's first";
  return page.after !== null && page.after === previous.next
    ? undefined
    : "does not follow the page before it";
}
