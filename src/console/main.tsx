import { render } from "preact";
import { config } from "zod/v4/core";
import { App } from "./app.tsx";
import { applyTheme, storedTheme } from "./theme.ts";

// Checking a receipt loads zod, which would otherwise try `new Function` against the page's policy.
config({ jitless: true });
applyTheme(storedTheme());
render(<App />, document.body);
