import { PassThrough } from "node:stream";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { lstatIfPresent } from "#claims/disk.ts";
import { ClaimError, messageOf } from "#claims/errors.ts";
import { StillholdsError } from "#client/error.ts";
import type { Stillholds } from "#client/stillholds.ts";
import { Refusal } from "#core/problem.ts";
import { createServer } from "#shared/mcp/server.ts";
import { type ServicePort, serviceTools } from "#shared/mcp/service-tools.ts";
import { UsageError } from "../../io/errors.ts";
import type { SharedOptions } from "../../io/options.ts";
import { tell } from "../../io/output.ts";
import { connect } from "../../io/service.ts";
import { claimTools, type Permissions } from "./claim-tools.ts";

function portOver(client: Stillholds): ServicePort {
  return {
    getArtifact: (name, { id, revision }) =>
      client.lineage(name).artifacts.get(revision === "latest" ? id : { id, revision }),
    gate: (name, input) => client.lineage(name).gate(input),
    reconcile: (name, after) =>
      client.transport.get(`${client.lineage(name).base}/reconciliation`, { after }),
    isFaulted: async (name) => (await client.lineage(name).status()).faulted,
  };
}

function explain(error: unknown) {
  if (error instanceof Refusal) return error.problem;
  const known = error instanceof ClaimError || error instanceof StillholdsError;
  return { code: known ? error.code : "internal_error", detail: messageOf(error) };
}

export async function serveMcp(flags: Permissions & SharedOptions): Promise<void> {
  const { env } = process;
  if (flags.cwd !== undefined && !lstatIfPresent(`${flags.cwd}/.`)) {
    throw new UsageError(`--cwd: there is no folder ${flags.cwd}.`);
  }
  const permissions = {
    ...flags,
    allowCommands: flags.allowCommands || env.STILLHOLDS_ALLOW_COMMANDS === "1",
    allowSql: flags.allowSql || env.STILLHOLDS_ALLOW_SQL === "1",
  };
  const gateTools = env.STILLHOLDS_KEY ? serviceTools(portOver(connect()), flags.lineage) : [];
  const tools = [...claimTools(permissions), ...gateTools];
  // Standard output belongs to the protocol.
  const onerror = (error: Error) => tell(`stillholds: ${error.message}`);
  // The SDK drops the calls under way when its input ends. Without that end, the process exits after them.
  const input = process.stdin.pipe(new PassThrough(), { end: false });
  const transport = new StdioServerTransport(input);
  serveStdio(() => createServer({ tools, explain }), { onerror, transport });
}
