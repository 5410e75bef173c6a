// Cloudflare answers in a Worker's place when that cannot run: with a page, a line of text or JSON.

/** Where each of those forms has the error's number. */
const NUMBER = [
  /cf-error-code[^>]{0,80}>\s*(\d{3,4})\b/,
  /"error_code":\s*(\d{3,4})\b/,
  /\berror(?: code)?:?(?:\s|&nbsp;|<[^>]{0,80}>){1,8}(1\d{3}|5[23]\d)\b/i,
];
const SEARCHED_CHARS = 65_536;

const MEANINGS: Record<string, string> = {
  1010: "the zone's Browser Integrity Check refused this client",
  1015: "a rate limit in front of the Worker was reached. Send fewer requests",
  1020: "a firewall rule blocked the request. Look at the zone's security events",
  1027: "the Free plan's requests for today are used up. Wait for midnight UTC, or change the plan",
  1042: "one Worker may not fetch another on its zone. Pass a service binding as the option fetch",
  1101: "the Worker threw an exception. The cause is in its log",
  1102: "the Worker ran out of CPU time or memory. The Free plan allows 10 ms of CPU for a request",
};

/** Says what went wrong, if this answer is Cloudflare's own error and not the service's. */
export function cloudflareError({ status, headers }: Response, body: string): string | undefined {
  const text = body.slice(0, SEARCHED_CHARS);
  const isCloudflare =
    headers.has("cf-ray") ||
    headers.get("server") === "cloudflare" ||
    /cloudflare|cf-error|^error code: /i.test(text);
  if (status < 400 || !isCloudflare) return undefined;
  const isOwnStatus = status >= 520 && status <= 530;
  const [number = isOwnStatus ? String(status) : undefined] = NUMBER.flatMap(
    (pattern) => pattern.exec(text)?.[1] ?? [],
  );
  if (number === undefined) return undefined;
  const meaning = MEANINGS[number] ?? "its documentation says what that number means";
  const ray = /^[\w-]{1,40}$/.exec(headers.get("cf-ray") ?? "")?.[0];
  return `Cloudflare answered ${status} with its own error ${number}: ${meaning}.${ray ? ` The ray id is ${ray}.` : ""}`;
}
