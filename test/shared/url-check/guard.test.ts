import { expect, test } from "vitest";
import { refuseUrl } from "#shared/url-check/guard.ts";

const strict = { allowPrivate: false };
const open = { allowPrivate: true };

test.each([
  "127.0.0.1",
  "127.1",
  "0x7f.1",
  "2130706433",
  "0177.0.0.1",
  "①②⑦.0.0.1",
  "0.0.0.0",
  "10.1.2.3",
  "172.16.0.1",
  "192.168.1.1",
  "100.64.0.1",
  "169.254.7.7",
  "198.18.0.1",
  "224.0.0.1",
  "[::1]",
  "[::]",
  "[::7f00:1]",
  "[::ffff:10.0.0.1]",
  "[64:ff9b::a00:1]",
  "[2002:a00:1::]",
  "[fe80::1]",
  "[fc00::1]",
  "localhost",
  "LOCALHOST.",
  "app.localhost",
  "printer.local",
  "db.prod.internal",
  "wiki",
])("%s is refused unless private addresses are allowed", (host) => {
  expect(refuseUrl(`https://${host}/`, strict)).toMatch(/not a public address/);
  expect(refuseUrl(`https://${host}/`, open)).toBeUndefined();
});

test.each(["example.com", "example.com:8443", "local.example.org", "172.32.0.1", "[2600::1]"])(
  "%s is public",
  (host) => {
    expect(refuseUrl(`https://${host}/a?b=c@d`, strict)).toBeUndefined();
    expect(refuseUrl(`http://${host}/`, strict)).toMatch(/use HTTPS/);
  },
);

test.each([
  ["https://me:hunter2@example.com/", /user name or password/],
  ["https://hunter2@example.com/", /user name or password/],
  ["file:///terms.txt", /only HTTP/],
  ["data:text/plain,hi", /only HTTP/],
  ["example.com/terms", /absolute URL/],
])("%s is always refused", (url, why) => {
  expect(refuseUrl(url, open)).toMatch(why);
  expect(refuseUrl(url, open)).not.toContain("hunter2");
});
