import { DeployError, wrangler, wranglerList } from "./deploy-wrangler.mjs";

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

/** Resolves to the binding, with the id of a database that exists. */
export async function findOrCreateDatabase(binding, { jurisdiction, hint }, configPath) {
  const { database_name: name, database_id: id } = binding;
  const find = async () =>
    (await wranglerList(["d1", "list", "--json", "--config", configPath])).find((database) =>
      id ? database.uuid === id : database.name === name,
    );
  let database = await find();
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
    database = await find();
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
