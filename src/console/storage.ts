type Area = "localStorage" | "sessionStorage";

/** A browser that blocks storage throws on any use of it. The console then forgets on reload. */
export function recall(area: Area, name: string): string | undefined {
  try {
    return window[area].getItem(`stillholds.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(area: Area, name: string, value: string | undefined): void {
  try {
    if (value === undefined) window[area].removeItem(`stillholds.${name}`);
    else window[area].setItem(`stillholds.${name}`, value);
  } catch {}
}
