// A process of its own that posts as fast as it is answered. A * in the path stands for a new name.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connection, gateBody } from "./load.mjs";

const [{ url, path, key, connections }] = await once(process, "message");
const all = await Promise.all(Array.from({ length: connections }, () => connection(url, key)));
const codes = {};
let flooding = true;
process.once("message", () => {
  flooding = false;
});
process.send("started");
await Promise.all(
  all.map(async ({ post, close }) => {
    while (flooding) {
      const code = await post(path.replace("*", randomUUID()), gateBody()).then(
        () => "allowed",
        (error) => /"code":"(\w+)"/.exec(error.message)?.[1] ?? error.message,
      );
      codes[code] = (codes[code] ?? 0) + 1;
    }
    close();
  }),
);
process.send(codes, () => process.disconnect());
