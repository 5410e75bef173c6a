import { env } from "cloudflare:workers";
import { onTestFinished } from "vitest";

/** Makes every query on these tables of the real D1 fail, until the function it gives is called. */
export async function breakD1(...tables) {
  const rename = (from, to) =>
    env.DB.batch(
      tables.map((table) => env.DB.prepare(`alter table ${table}${from} rename to ${table}${to}`)),
    );
  await rename("", "_away");
  let mended;
  const mend = async () => {
    mended ??= rename("_away", "");
    await mended;
  };
  onTestFinished(mend);
  return mend;
}
