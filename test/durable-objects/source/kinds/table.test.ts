import { expect, test } from "vitest";
import { SOURCE_TRAITS } from "#core/source-kinds.ts";
import { KINDS } from "#objects/source/kinds/index.ts";

test.each(Object.entries(KINDS))(
  "what clients are told of a %s source is what it does",
  (name, kind) => {
    const { observed, webhooks, polled } = SOURCE_TRAITS[name];
    expect("observed" in kind).toBe(observed);
    expect("webhooks" in kind).toBe(webhooks);
    expect("check" in kind).toBe(polled(true));
    expect("acceptHead" in kind).toBe(polled(true) && !polled(false));
  },
);
