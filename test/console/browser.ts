import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { findProgram, lacks } from "#test/support/needs.ts";

const executablePath = findProgram("chromium", "chromium-browser", "google-chrome");
export const lacksBrowser = () => lacks(executablePath, "Chromium on the PATH");

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export const PHONE = { viewport: { width: 375, height: 740 }, isMobile: true, hasTouch: true };

/**
 * One browser for a suite. The function that it returns opens a console page, signed in with a key
 * that can only read. The test fails if the page throws, breaks its policy or asks another origin.
 */
export function consoleOf(service) {
  let browser;
  let readKey;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: FLAGS });
    ({ key: readKey } = await service.stillholds.keys.create({
      name: "on-call",
      scopes: ["read"],
    }));
  });
  afterAll(() => browser?.close());

  return async (path, { key = readKey, prepare = undefined, ...options } = {}) => {
    const context = await browser.newContext({
      viewport: { width: 1400, height: 860 },
      ...options,
    });
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => {
      if (!request.url().startsWith(`${service.url}/`)) faults.push(request.url());
    });
    await page.exposeFunction("noteViolation", (directive) => faults.push(directive));
    await page.addInitScript(() =>
      addEventListener("securitypolicyviolation", (event) =>
        noteViolation(event.violatedDirective),
      ),
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await prepare?.(page);
    await page.goto(`${service.url}/console/#${path}`);
    if (key) {
      await signIn(page, key);
      // The key is kept only once the service has accepted it, and a reload before that loses it.
      await page.getByRole("button", { name: "Sign out" }).waitFor();
    }
    return page;
  };
}

export async function signIn(page, key) {
  await page.getByLabel("Key", { exact: true }).fill(key);
  await page.keyboard.press("Enter");
}

/** Waits on the text of each match, with white space evened out. */
export const texts = (locator) =>
  expect.poll(async () =>
    (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim()),
  );

export const items = (page, name) =>
  page.getByRole("list", { name, exact: true }).getByRole("listitem");
export const rows = (page, name) =>
  page.getByRole("table", { name, exact: true }).locator("tbody tr");
export const follow = (page, name) => page.getByRole("link", { name, exact: true }).click();
export const box = (page, name) =>
  page.getByRole("list", { name: "Graph" }).getByRole("link", { name });
export const details = (page) => page.getByRole("complementary", { name: "Details" });
