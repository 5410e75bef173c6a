import { initStore } from "#claims/add.ts";
import { printable } from "#claims/errors.ts";
import { print } from "../../io/terminal.ts";

export function init(): void {
  const { root, created } = initStore();
  const store = printable(`${root}/.stillholds/`);
  print([
    created
      ? `Made ${store}. Commit it with your code.\nNext: stillholds scan-rules, or stillholds add "…" --evidence 'GLOB'`
      : `${store} is there already.`,
  ]);
}
