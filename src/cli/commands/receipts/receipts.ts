import { Stillholds } from "#client/stillholds.ts";

const print = (value: unknown) => console.log(JSON.stringify(value, null, 2));

export async function get(attemptId: string, { lineage }: { lineage: string }): Promise<void> {
  print({ receipt: await new Stillholds().lineage(lineage).attempts.receipt(attemptId) });
}

export async function keys(): Promise<void> {
  print(await new Stillholds().adapters.signingKeys());
}

export async function rotate(): Promise<void> {
  print(await new Stillholds().adapters.rotateSigningKey());
}
