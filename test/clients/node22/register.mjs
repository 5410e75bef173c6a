// For `node --import`: a program anywhere in the repository then gets this folder's frameworks.
import { registerHooks } from "node:module";

registerHooks({
  resolve: (name, context, next) =>
    next(
      name,
      /^(ai|@openai\/agents)(\/|$)/.test(name)
        ? { ...context, parentURL: import.meta.url }
        : context,
    ),
});
