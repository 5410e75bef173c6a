/** Computes on first use. */
export function once<T>(compute: () => T): () => T {
  let cached: { value: T } | undefined;
  return () => {
    cached ??= { value: compute() };
    return cached.value;
  };
}

/** The value kept under a key, computed on first use. */
export function remember<K, V>(cache: Map<K, V>, key: K, compute: () => V): V {
  const known = cache.get(key);
  if (known !== undefined) return known;
  const value = compute();
  cache.set(key, value);
  return value;
}

/** A cache that lives as long as its owner, so that one run reads and parses each thing once. */
export function cachePer<V>(): (owner: object, key: string, compute: () => V) => V {
  const caches = new WeakMap<object, Map<string, V>>();
  return (owner, key, compute) => {
    const cache = caches.get(owner) ?? new Map<string, V>();
    caches.set(owner, cache);
    return remember(cache, key, compute);
  };
}
