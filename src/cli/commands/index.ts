import { Command } from "commander";
import { VERSION } from "#core/version.ts";

/** Loads the function that gives a command its arguments, flags and action. */
type Load = () => Promise<(command: Command) => void>;

/** Every command, under its heading in the help. A text describes a word that only holds commands. */
const COMMANDS: Record<string, Record<string, Load | string>> = {
  "Commands:": {
    serve: async () => (await import("./serve/serve.ts")).serveCommand,
    demo: async () => (await import("../demo/demo.ts")).demoCommand,
    keys: "Make, list and revoke keys",
    "keys list": async () => (await import("./keys/keys.ts")).listCommand,
    "keys create": async () => (await import("./keys/keys.ts")).createCommand,
    "keys revoke": async () => (await import("./keys/keys.ts")).revokeCommand,
    approvals: "See and decide what waits for a person",
    "approvals list": async () => (await import("./approvals/approvals.ts")).listCommand,
    "approvals show": async () => (await import("./approvals/approvals.ts")).showCommand,
    "approvals approve": async () => (await import("./approvals/approvals.ts")).approveCommand,
    "approvals reject": async () => (await import("./approvals/approvals.ts")).rejectCommand,
    "approvals withdraw": async () => (await import("./approvals/approvals.ts")).withdrawCommand,
    rules: "Say what effects must rest on",
    "rules list": async () => (await import("./rules/list.ts")).listCommand,
    "rules apply": async () => (await import("./rules/apply.ts")).applyCommand,
    "rules remove": async () => (await import("./rules/list.ts")).removeCommand,
    "rules history": async () => (await import("./rules/list.ts")).historyCommand,
    endpoints: "Have the service notify a URL or a Slack channel",
    "endpoints list": async () => (await import("./endpoints/endpoints.ts")).listCommand,
    "endpoints add": async () => (await import("./endpoints/endpoints.ts")).addCommand,
    "endpoints remove": async () => (await import("./endpoints/endpoints.ts")).removeCommand,
    overview: async () => (await import("./overview/overview.ts")).overviewCommand,
    explain: async () => (await import("./history/explain.ts")).explainCommand,
    history: "Export history, and check an export",
    "history export": async () => (await import("./history/export.ts")).exportCommand,
    "history verify": async () => (await import("./history/verify.ts")).verifyCommand,
    doctor: async () => (await import("./doctor/doctor.ts")).doctorCommand,
    lineage: "Configure, export, restore or delete a lineage",
    "lineage settings": async () => (await import("./lineage/settings.ts")).settingsCommand,
    "lineage export": async () => (await import("./lineage/backup.ts")).exportCommand,
    "lineage restore": async () => (await import("./lineage/backup.ts")).restoreCommand,
    "lineage delete": async () => (await import("./lineage/backup.ts")).deleteCommand,
    source: "manage facts that many lineages share",
    "source add": async () => (await import("./sources/add.ts")).addCommand,
    "source mapping": async () => (await import("./sources/mapping.ts")).mappingCommand,
    "source try": async () => (await import("./sources/mapping.ts")).tryCommand,
    "source list": async () => (await import("./sources/show.ts")).listCommand,
    "source show": async () => (await import("./sources/show.ts")).showCommand,
    "source refresh": async () => (await import("./sources/manage.ts")).refreshCommand,
    "source rotate-secret": async () => (await import("./sources/manage.ts")).rotateSecretCommand,
    "source remove": async () => (await import("./sources/manage.ts")).removeCommand,
    "source export": async () => (await import("./sources/backup.ts")).exportCommand,
    "source restore": async () => (await import("./sources/backup.ts")).restoreCommand,
    adapters: "Say which targets the service may call, and how",
    "adapters list": async () => (await import("./adapters/adapters.ts")).listCommand,
    "adapters apply": async () => (await import("./adapters/adapters.ts")).applyCommand,
    "adapters remove": async () => (await import("./adapters/adapters.ts")).removeCommand,
    target: "Work on endpoints that take fenced effects",
    "target verify": async () => (await import("./target/verify.ts")).verifyCommand,
    attempts: "List and recover fenced attempts",
    "attempts list": async () => (await import("./attempts/attempts.ts")).listCommand,
    "attempts recover": async () => (await import("./attempts/attempts.ts")).recoverCommand,
    "attempts record": async () => (await import("./attempts/attempts.ts")).recordCommand,
    "attempts dismiss": async () => (await import("./attempts/attempts.ts")).dismissCommand,
    receipt: "Fetch and check signed receipts",
    "receipt get": async () => (await import("./receipts/receipts.ts")).getCommand,
    "receipt keys": async () => (await import("./receipts/receipts.ts")).keysCommand,
    "receipt rotate": async () => (await import("./receipts/receipts.ts")).rotateCommand,
    "receipt verify": async () => (await import("./receipts/verify.ts")).verifyCommand,
    attestation: "Fetch and check signed attestations of commits that were not fenced",
    "attestation get": async () => (await import("./receipts/receipts.ts")).getAttestationCommand,
    "attestation verify": async () =>
      (await import("./receipts/verify.ts")).verifyAttestationCommand,
  },
  "Claims:": {
    init: async () => (await import("./claims/add.ts")).initCommand,
    add: async () => (await import("./claims/add.ts")).addCommand,
    import: async () => (await import("./claims/import.ts")).importCommand,
    check: async () => (await import("./claims/check.ts")).checkCommand,
    list: async () => (await import("./claims/show.ts")).listCommand,
    show: async () => (await import("./claims/show.ts")).showCommand,
    revalidate: async () => (await import("./claims/add.ts")).revalidateCommand,
    invalidate: async () => (await import("./claims/retire.ts")).invalidateCommand,
    supersede: async () => (await import("./claims/retire.ts")).supersedeCommand,
    predicates: async () => (await import("./claims/show.ts")).predicatesCommand,
    "scan-rules": async () => (await import("./claims/scan-rules.ts")).scanRulesCommand,
    export: async () => (await import("./claims/export.ts")).exportCommand,
    sync: async () => (await import("./claims/sync.ts")).syncCommand,
    render: async () => (await import("./claims/render.ts")).renderCommand,
    hook: "run as a hook of a coding agent",
    "hook claude-code": async () => (await import("./claims/hook.ts")).claudeCodeCommand,
  },
  "The gate:": {
    observe: async () => (await import("./lineage/observe.ts")).observeCommand,
    publish: async () => (await import("./lineage/publish.ts")).publishCommand,
    gate: async () => (await import("./gate/gate.ts")).gateCommand,
    lease: async () => (await import("./leases/lease.ts")).leaseCommand,
    validate: async () => (await import("./leases/lease.ts")).validateCommand,
    outcome: async () => (await import("./leases/outcome.ts")).outcomeCommand,
    leases: "List and revoke a lineage's leases",
    "leases list": async () => (await import("./leases/leases.ts")).listCommand,
    "leases revoke": async () => (await import("./leases/leases.ts")).revokeCommand,
    retire: async () => (await import("./lineage/retire.ts")).retireCommand,
    graph: async () => (await import("./lineage/graph.ts")).graphCommand,
    status: async () => (await import("./lineage/status.ts")).statusCommand,
    plan: async () => (await import("./lineage/plan.ts")).planCommand,
    "carry-forward": async () => (await import("./lineage/carry-forward.ts")).carryForwardCommand,
    waive: async () => (await import("./lineage/waive.ts")).waiveCommand,
    recover: async () => (await import("./lineage/recover.ts")).recoverCommand,
  },
  "Agents:": {
    proxy: async () => (await import("./proxy/proxy.ts")).proxyCommand,
    "proxy init": async () => (await import("./proxy/proxy.ts")).initCommand,
    "proxy report": async () => (await import("./proxy/report.ts")).reportCommand,
    "proxy service": async () => (await import("./proxy/proxy.ts")).serviceCommand,
    mcp: async () => (await import("./mcp/mcp.ts")).mcpCommand,
  },
};

/** These run when only their first word is typed. */
const DEFAULTS = [
  "keys list",
  "approvals list",
  "rules list",
  "endpoints list",
  "leases list",
  "adapters list",
];

/**
 * The program, with just the commands that start with `firstWord`, so that one command does not pay
 * for loading the rest. If none starts with it, all are loaded, for the help and for suggestions.
 */
export async function programFor(firstWord?: string): Promise<Command> {
  const program = new Command("stillholds")
    .description("Checks that plans and claims still rest on facts that hold.")
    .version(VERSION)
    .enablePositionalOptions()
    .exitOverride();
  if (firstWord === "--version" || firstWord === "-V") return program;
  const rows = Object.entries(COMMANDS).flatMap(([heading, commands]) =>
    Object.entries(commands).map(([path, load]) => ({
      heading,
      path,
      words: path.split(" "),
      load,
    })),
  );
  const wanted = rows.filter(({ words }) => words[0] === firstWord);
  for (const { heading, path, words, load } of wanted.length > 0 ? wanted : rows) {
    const [first = "", second] = words;
    const parent = program.commands.find((each) => each.name() === first) ?? program;
    const command = parent.command(second ?? first, { isDefault: DEFAULTS.includes(path) });
    if (parent === program) command.helpGroup(heading);
    if (typeof load === "string") command.description(load);
    else (await load())(command);
  }
  return program;
}
