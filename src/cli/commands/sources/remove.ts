import { Stillholds } from "#client/index.ts";

export async function remove(name: string): Promise<void> {
  await new Stillholds().source(name).remove();
  console.log(`${name} is deleted, and no gate allows what required it.`);
}
