import { once } from "node:events";
import { fetch } from "miniflare";

/** Talks to the Worker's isolate over the DevTools protocol. The service needs `inspectorPort: 0`. */
export async function inspect(miniflare) {
  const address = await miniflare.getInspectorURL();
  address.protocol = "http:";
  const { webSocket } = await fetch(new URL("/core:user:", address), {
    headers: { upgrade: "websocket" },
  });
  webSocket.accept();
  const answers = new EventTarget();
  webSocket.addEventListener("message", ({ data }) => {
    const message = JSON.parse(data);
    answers.dispatchEvent(new CustomEvent(String(message.id), { detail: message }));
  });
  let id = 0;
  return async (method, params) => {
    webSocket.send(JSON.stringify({ id: ++id, method, params }));
    const [{ detail }] = await once(answers, String(id));
    if (detail.error) throw new Error(`${method}: ${detail.error.message}`);
    return detail.result;
  };
}
