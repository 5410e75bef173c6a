import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { DeployError, wranglerList } from "./deploy-wrangler.mjs";

const ADMIN = "STILLHOLDS_ADMIN_KEY";
const SIGNING = "STILLHOLDS_SIGNING_SECRET";
const SHORTEST_KEY = 24;

const random = () => randomBytes(32).toString("hex");

async function secretNames(configPath) {
  try {
    const secrets = await wranglerList(["secret", "list", "--config", configPath]);
    return secrets.map(({ name }) => name);
  } catch (error) {
    // Any other failure must not be taken for "no secrets", or good ones would be replaced.
    if (/Worker ".*" not found/.test(error.message)) return [];
    throw error;
  }
}

/** The secrets that the Worker lacks, and what to tell the user. One that is set is never replaced. */
export async function missingSecrets(configPath, keyFile) {
  const present = await secretNames(configPath);
  if (present.includes(ADMIN)) return { secrets: {}, note: "The secrets are as they were." };

  const given = process.env[ADMIN]?.trim();
  if (given && given.length < SHORTEST_KEY)
    throw new DeployError(`${ADMIN} must have at least ${SHORTEST_KEY} characters.`);
  // A key made here would be lost with the build's disk, and must not go into its log.
  if (!given && process.env.CI) {
    const note = `The service refuses every request until you run: npx wrangler secret put ${ADMIN}`;
    return { secrets: {}, note };
  }
  // Saved before it is sent, so that a run which breaks off cannot leave a key that nobody has.
  if (!given && !existsSync(keyFile))
    writeFileSync(keyFile, `shk_admin_${random()}\n`, { mode: 0o600 });
  return {
    secrets: {
      [ADMIN]: given || readFileSync(keyFile, "utf8").trim(),
      ...(!present.includes(SIGNING) && { [SIGNING]: process.env[SIGNING]?.trim() || random() }),
    },
    note: given
      ? `The admin key is the one in ${ADMIN}.`
      : `The admin key is in ${keyFile}. Move it somewhere safe.`,
  };
}
