// The Worker is checked without Node's types, and workerd has this module under nodejs_compat.
declare module "node:zlib" {
  interface Options {
    dictionary?: Uint8Array;
    windowBits?: number;
    memLevel?: number;
    maxOutputLength?: number;
  }
  export function deflateRawSync(data: string, options: Options): Uint8Array;
  export function inflateRawSync(data: Uint8Array, options: Options): Uint8Array;
}
