import { listPredicates } from "#claims/predicates/index.ts";
import { paint, print, printJson } from "../../io/terminal.ts";

export function predicates({ json }: { json?: boolean }) {
  const all = listPredicates();
  if (json) return printJson({ predicates: all });
  print(
    all.flatMap(({ type, holdsWhile, unknownWhen }) => [
      paint("bold", type),
      `  holds while   ${holdsWhile}`,
      `  unknown when  ${unknownWhen}`,
    ]),
  );
}
