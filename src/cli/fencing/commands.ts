import type { Command } from "commander";

export function addFencingCommands(_program: Command): void {}
