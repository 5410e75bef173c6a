/**
 * A glob's regular expression backtracks: `*a*a*a*a*a*a*a*b` would take hours on one long name.
 * This runs the same expression as a graph, from the text's start, and never visits a step twice at one position.
 */
interface Step {
  /** The position after this step, or -1 if it does not match here. Absent for a mere fork. */
  take?: (text: string, at: number) => number;
  next: Step[];
}
type Piece = (next: Step) => Step;

const END: Step = { next: [] };
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?[:=!])?|[*+?]\??|\{0,1\}|\{1,2\}|./gs;

/** Knows what picomatch writes: groups, look-aheads, classes, `*`, `+`, `?`, `{0,1}` and `{1,2}`. */
export function withoutBacktracking({ source, flags }: RegExp): (text: string) => boolean {
  const tokens = source.match(TOKEN)?.reverse() ?? [];

  function choices(): Piece {
    let pieces: Piece[] = [];
    const rows = [pieces];
    for (let token = tokens.pop(); token && token !== ")"; token = tokens.pop()) {
      if (token === "|") {
        pieces = [];
        rows.push(pieces);
      } else {
        const piece = token.startsWith("(") ? group(token, choices()) : atom(token, flags);
        pieces.push(
          /^([*+?]|\{\d)/.test(tokens.at(-1) ?? "") ? repeat(piece, tokens.pop()) : piece,
        );
      }
    }
    return (next) => ({
      next: rows.map((row) => row.reduceRight((after, piece) => piece(after), next)),
    });
  }

  const first = choices()(END);
  return (text) => reachesEnd(first, text, 0);
}

function atom(token: string, flags: string): Piece {
  const one = new RegExp(token, `${flags}y`);
  const take = (text: string, at: number) => {
    one.lastIndex = at;
    return one.test(text) ? one.lastIndex : -1;
  };
  return (next) => ({ take, next: [next] });
}

function group(opening: string, inner: Piece): Piece {
  if (opening !== "(?=" && opening !== "(?!") return inner;
  const first = inner(END);
  let known = { text: "", found: new Map<number, boolean>() };
  const take = (text: string, at: number) => {
    if (known.text !== text) known = { text, found: new Map() };
    const found = known.found.get(at) ?? reachesEnd(first, text, at);
    known.found.set(at, found);
    return found === (opening === "(?=") ? at : -1;
  };
  return (next) => ({ take, next: [next] });
}

function repeat(piece: Piece, quantifier = ""): Piece {
  return (next) => {
    if (quantifier.startsWith("?") || quantifier === "{0,1}") return { next: [piece(next), next] };
    if (quantifier === "{1,2}") return piece({ next: [piece(next), next] });
    const again: Step = { next: [next] };
    const body = piece(again);
    again.next.push(body);
    return quantifier.startsWith("+") ? body : again;
  };
}

function reachesEnd(first: Step, text: string, from: number): boolean {
  let steps = new Set([first]);
  for (let at = from; steps.size > 0; at++) {
    const further = new Set<Step>();
    for (const step of steps) {
      if (step === END) return true;
      const after = step.take?.(text, at) ?? at;
      if (after >= 0) for (const next of step.next) (after === at ? steps : further).add(next);
    }
    steps = further;
  }
  return false;
}
