import { median, percentile, type Figure } from './measure';

/** Something worked out from a row's figures, and the target for it if it has one. */
export interface Finding {
  readonly text: string;
  readonly target?: { readonly text: string; readonly met: boolean };
}

/** What a row measured. */
export interface Result {
  readonly work: string;
  readonly figures: readonly Figure[];
  readonly findings: readonly Finding[];
}

/** A number with separators, and three significant digits unless its whole part has more. */
export function shown(value: number): string {
  return value.toLocaleString('en-US', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

/** The ratio of two medians, with the bound that it should keep. */
export function ratio(over: Figure, under: Figure, bound?: { atMost: number } | { atLeast: number }): Finding {
  const value = median(over) / median(under);
  const text = `${over.name} ÷ ${under.name} = ${shown(value)}×`;
  if (!bound) return { text };
  return 'atMost' in bound
    ? { text, target: { text: `≤ ${bound.atMost}×`, met: value <= bound.atMost } }
    : { text, target: { text: `≥ ${bound.atLeast}×`, met: value >= bound.atLeast } };
}

/** A row's result as text. */
export function report(name: string, { work, figures, findings }: Result): string {
  const table = aligned([['', 'median', 'p99', 'samples', 'fsyncs'], ...figures.map(cellsOf)]);
  const verdicts = findings.map(({ text, target }) =>
    target ? `${text}, target ${target.text}: ${target.met ? 'met' : 'MISSED'}` : text,
  );
  return [`\n${name}: ${work}`, ...table, ...verdicts].join('\n  ');
}

/** Several runs of a row as text: the range of each median and of each finding, and how often a target was met. */
export function reportRanges(name: string, runs: readonly Result[]): string {
  const [{ figures, findings }] = runs as [Result];
  const medians = figures.map(({ name, unit }, index) => {
    const each = runs.flatMap((run) => run.figures[index] ?? []);
    return [name, `${rangeOf(each.map(median))} ${unit}`];
  });
  const verdicts = findings.map(({ target }, index) => {
    const each = runs.flatMap((run) => run.findings[index] ?? []);
    const text = withRanges(each.map(({ text }) => text));
    const missed = each.filter((finding) => !finding.target?.met).length;
    return target ? `${text}, target ${target.text}: ${missed === 0 ? 'met' : `MISSED in ${missed}`}` : text;
  });
  return [`\n${name}: the range of ${runs.length} runs`, ...aligned(medians), ...verdicts].join('\n  ');
}

function rangeOf(values: readonly number[]): string {
  return [...new Set([Math.min(...values), Math.max(...values)].map(shown))].join(' to ');
}

/** Texts that differ only in their numbers, as one text that has the range of each. */
function withRanges(texts: readonly string[]): string {
  const number = /\d+(?:[,.]\d+)*/g;
  const values = texts.map((text) => (text.match(number) ?? []).map((digits) => Number(digits.replaceAll(',', ''))));
  let next = 0;
  return (texts[0] ?? '').replace(number, (digits) => {
    const at = next++;
    const found = values.flatMap((each) => each[at] ?? []);
    return new Set(found).size > 1 ? rangeOf(found) : digits;
  });
}

function cellsOf(figure: Figure): string[] {
  const { name, unit, samples, syncs } = figure;
  const p99 = samples.length > 1 ? `${shown(percentile(figure, 99))} ${unit}` : '';
  return [name, `${shown(median(figure))} ${unit}`, p99, String(samples.length), syncs];
}

function aligned(lines: readonly string[][]): string[] {
  const width = (column: number): number => Math.max(...lines.map((cells) => cells[column]?.length ?? 0));
  return lines.map((cells) =>
    cells
      .map((cell, column) => cell.padEnd(width(column)))
      .join('   ')
      .trimEnd(),
  );
}
