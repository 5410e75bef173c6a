import type { Stage } from "../demo/narrator.ts";

export async function sourcesStory(_stage: Stage): Promise<void> {}
