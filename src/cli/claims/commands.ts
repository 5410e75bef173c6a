import type { Command } from "commander";

export function addClaimsCommands(_program: Command): void {}
