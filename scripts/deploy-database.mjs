import { DeployError, wrangler, wranglerList } from "./deploy-wrangler.mjs";

/** As `historyDatabases` in src/core/limits.ts. */
const MOST_DATABASES = 100;
const D1_LOCATIONS = ["wnam", "enam", "weur", "eeur", "apac", "oc"];
const OBJECT_LOCATIONS = [...D1_LOCATIONS, "sam", "afr", "me"];

/** Where the data is to be kept. A mistake is caught here, before it makes a database that stays. */
export function placeOf({ vars = {} }) {
  const setting = (name, choices) => {
    if (!vars[name] || choices.includes(vars[name])) return vars[name] || undefined;
    throw new DeployError(`${name} must be one of ${choices.join(", ")}.`);
  };
  return {
    jurisdiction: setting("STILLHOLDS_JURISDICTION", ["eu"]),
    hint: setting("STILLHOLDS_LOCATION_HINT", OBJECT_LOCATIONS),
  };
}

/** The number that --history-databases gave, if it gave one. */
export function parseDatabaseCount(text) {
  if (text === undefined) return undefined;
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_DATABASES) return Number(text);
  throw new DeployError(`--history-databases takes a whole number from 1 to ${MOST_DATABASES}.`);
}

/** The bindings of `count` databases: those that wrangler.toml lists, and the rest named after its first. */
export function bindingsOf(listed, count) {
  const [{ database_id: _, preview_database_id: __, ...first }] = listed;
  return Array.from({ length: count }, (___, index) => {
    const binding = index === 0 ? first.binding : `${first.binding}_${index + 1}`;
    const database_name = `${first.database_name}-history-${index + 1}`;
    return listed.find((one) => one.binding === binding) ?? { ...first, binding, database_name };
  });
}

const listDatabases = (configPath) =>
  wranglerList(["d1", "list", "--json", "--config", configPath]);

const matching =
  ({ database_name: name, database_id: id }) =>
  (database) =>
    id ? database.uuid === id : database.name === name;

/**
 * Resolves to the bindings of as many databases as were asked for, or as the deployment has. A
 * stream's history never moves, so one that the deployment has is neither left out nor made anew.
 */
export async function findOrCreateDatabases(listed, asked, place, configPath) {
  const existing = await listDatabases(configPath);
  const possible = bindingsOf(listed, MOST_DATABASES);
  const exists = (binding) => existing.some(matching(binding));
  const has = possible.findLastIndex(exists) + 1;
  const lost = possible.slice(0, has).find((binding) => !exists(binding));
  if (lost) {
    throw new DeployError(
      `This account has ${possible[has - 1].database_name} and lacks ${lost.database_name}, which holds history too. ` +
        `If it is lost for good, go on without that history: npx wrangler d1 create ${lost.database_name}`,
    );
  }
  const least = Math.max(has, possible.findLastIndex((one) => listed.includes(one)) + 1);
  if (asked < least) {
    throw new DeployError(
      `This deployment keeps history in ${least} databases, and history cannot move out of one. ` +
        `Leave --history-databases out, or pass ${least} or more.`,
    );
  }
  const bindings = [];
  for (const binding of possible.slice(0, asked ?? least))
    bindings.push(await findOrCreateDatabase(binding, existing, place, configPath));
  return bindings;
}

/** Resolves to the binding, with the id of a database that exists. */
async function findOrCreateDatabase(binding, existing, { jurisdiction, hint }, configPath) {
  const { database_name: name, database_id: id } = binding;
  let database = existing.find(matching(binding));
  if (!database && !id) {
    const location = D1_LOCATIONS.includes(hint) ? ["--location", hint] : [];
    const place = jurisdiction ? ["--jurisdiction", jurisdiction] : location;
    await wrangler([
      "d1",
      "create",
      name,
      ...place,
      "--update-config=false",
      "--config",
      configPath,
    ]);
    console.log(`Created the D1 database ${name}.`);
    database = (await listDatabases(configPath)).find(matching(binding));
  }
  if (!database) throw new DeployError(`This account has no D1 database ${id ?? name}.`);

  // In another jurisdiction each name is another, empty object, which would allow used onceKeys again.
  if ((database.jurisdiction || undefined) !== jurisdiction) {
    throw new DeployError(
      `The database ${name} was made with the jurisdiction ${database.jurisdiction || "none"}, and ` +
        `STILLHOLDS_JURISDICTION is ${jurisdiction ?? "not set"}. A deployment cannot move. ` +
        "Put the setting back, or deploy under a new name and database_name and restore exports into that.",
    );
  }
  return { ...binding, database_id: database.uuid };
}
