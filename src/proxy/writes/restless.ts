import type { Readings } from "../reads/again.ts";
import { partsChanged } from "../reads/change.ts";
import type { Read } from "../reads/memory.ts";
import type { Change } from "./grounds.ts";
import type { PartOfRead } from "./wording.ts";

/** Finds the parts of reads that differ every time, such as a time stamp. It never excuses one. */
export class RestlessParts {
  /** For each read, the parts behind the last denial, and the model's read that was denied then. */
  #last = new Map<string, { read: Read; paths: string[]; times: number }>();

  /**
   * A part is restless if it differs between two reads made one after the other. A slow clock shows
   * in another way: the model has read again twice, and each time the same part had moved on.
   */
  among(changes: Change[], now: Readings, again: Readings): PartOfRead[] {
    const earlier = this.#last;
    this.#last = new Map();
    return changes.flatMap(({ ground: { read }, parts }) => {
      const last = earlier.get(read.key);
      const paths = parts.map(({ path }) => path);
      const repeated = parts.filter(({ path }) => last?.paths.includes(path));
      const times = repeated.length === 0 || !last ? 0 : last.times + Number(last.read !== read);
      this.#last.set(read.key, { read, paths, times });
      const moving =
        again.get(read.key) === undefined
          ? []
          : partsChanged(now.get(read.key), again.get(read.key));
      const found = [
        ...moving.filter(({ path }) => paths.includes(path)),
        ...(times >= 2 ? repeated : []),
      ];
      return found.map((part) => ({ read, part }));
    });
  }
}
