/** The one source of chance in a run (splitmix32). */
export function seededRandom(seed) {
  let state = Math.imul(seed, 0x2c1b3c6d) ^ 0x297a2d39;
  function word() {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return (mixed ^ (mixed >>> 15)) >>> 0;
  }
  const between = (least, most) => least + (word() % (most - least + 1));
  return {
    between,
    chance: (probability) => word() < probability * 2 ** 32,
    /** Undefined for an empty list. */
    pick: (items) => items[between(0, Math.max(0, items.length - 1))],
    hex: (bytes) =>
      Array.from({ length: bytes }, () => (word() & 255).toString(16).padStart(2, "0")).join(""),
  };
}
