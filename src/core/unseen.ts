/**
 * A character that draws nothing, passes for a space or reorders its neighbours. The blank Braille
 * pattern is named apart, because Unicode counts it as a symbol.
 */
export const UNSEEN =
  /[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]|(?! )\p{Zs}/gu;

/** Writes each unseen character as JSON would escape it, so that a person reads all of a text. */
export function escapeUnseen(text: string): string {
  return text.replace(UNSEEN, (char) =>
    char
      .split("")
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
      .join(""),
  );
}
