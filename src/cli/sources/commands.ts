import type { Command } from "commander";

export function addSourcesCommands(_program: Command): void {}
