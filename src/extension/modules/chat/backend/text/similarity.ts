/** Rates how much other lines are like this one, from 0 to 1. */
export function similarityTo(line: string): (other: string) => number {
  const known = trigramsOf(line);
  return (other) => {
    const { shared, size } = compare(other, known);
    return dice(shared, size, known.size);
  };
}

/** The first of the `height` lines in a row that are most like `wanted`. */
export function bestWindow(lines: readonly string[], wanted: string, height: number): number {
  const known = trigramsOf(wanted);
  const wantedSize = wanted.split('\n').reduce((sum, line) => sum + compare(line, known).size, 0);
  const scores = lines.map((line) => compare(line, known));
  let [shared, size, best, bestScore] = [0, 0, 0, 0];
  for (const [index, entering] of scores.entries()) {
    const leaving = scores[index - height];
    shared += entering.shared - (leaving?.shared ?? 0);
    size += entering.size - (leaving?.size ?? 0);
    // A quote may be a small part of a very long line.
    const score = dice(shared, Math.min(size, wantedSize * 2), wantedSize);
    if (index + 1 >= height && score > bestScore) [best, bestScore] = [index + 1 - height, score];
  }
  return best;
}

function dice(shared: number, size: number, otherSize: number): number {
  return (2 * Math.min(shared, otherSize)) / (size + otherSize || 1);
}

function compare(line: string, known: ReadonlySet<number>): { shared: number; size: number } {
  const own = trigramsOf(line);
  let shared = 0;
  for (const trigram of own) if (known.has(trigram)) shared++;
  return { shared, size: own.size };
}

/** Each three characters in a row within a line, blanks aside, as a number. */
function trigramsOf(text: string): Set<number> {
  const trigrams = new Set<number>();
  for (let at = 0, trigram = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 0x0a) trigram = 0;
    else if (code > 0x20) trigrams.add((trigram = ((trigram << 8) | (code & 0xff)) & 0xffffff));
  }
  return trigrams;
}

const MIN_NAME_SIMILARITY = 0.3;

/** Which of `known` a person most likely meant by `given`, if any. Names are compared as `plain` spells them. */
export function nearestName(
  given: string,
  known: readonly string[],
  plain = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, ''),
): string | undefined {
  const similarity = similarityTo(`^^${plain(given)}$$`);
  const [nearest] = known
    .map((name) => ({ name, score: similarity(`^^${plain(name)}$$`) }))
    .filter(({ score }) => score >= MIN_NAME_SIMILARITY)
    .sort((a, b) => b.score - a.score);
  return nearest?.name;
}
