import { STORE_FOLDER } from "../glob.ts";

export const CLAIMS_FOLDER = `${STORE_FOLDER}/claims`;
export const MARKER_FILE = `${STORE_FOLDER}/store.json`;
export const LOCK_FILE = `${STORE_FOLDER}/write.lock`;

/** A file for each claim is what lets two branches add claims without a conflict. */
export const recordPath = (id: string) => `${CLAIMS_FOLDER}/${id}.json`;
