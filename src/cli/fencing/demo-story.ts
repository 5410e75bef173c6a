import type { Stage } from "../demo/narrator.ts";

export async function fencingStory(_stage: Stage): Promise<void> {}
