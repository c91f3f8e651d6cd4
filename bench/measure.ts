import fs from 'node:fs';
import path from 'node:path';

/** What one contender took: its times, or a size. */
export interface Figure {
  readonly name: string;
  /** Whether it waits for the disk to hold what it wrote. */
  readonly syncs: string;
  readonly unit: 'ms' | 'MB';
  readonly samples: readonly number[];
}

/** One way of doing a row's work. */
export interface Contender extends Pick<Figure, 'name' | 'syncs'> {
  /** Comes before each `run`, and is not timed. */
  prepare?(round: number): unknown;
  run(round: number): unknown;
}

/** Times the contenders in turn, each round starting with the next one, so that they meet the same noise. */
export async function interleave<const Contenders extends readonly Contender[]>(
  { rounds, warmUp }: { readonly rounds: number; readonly warmUp: number },
  contenders: Contenders,
): Promise<{ [Index in keyof Contenders]: Figure }> {
  const timed = contenders.map((contender) => ({ contender, samples: [] as number[] }));
  for (let round = 0; round < warmUp + rounds; round++) {
    const first = round % timed.length;
    for (const { contender, samples } of [...timed.slice(first), ...timed.slice(0, first)]) {
      await contender.prepare?.(round);
      const start = performance.now();
      await contender.run(round);
      if (round >= warmUp) samples.push(performance.now() - start);
    }
  }
  const figures = timed.map(({ contender: { name, syncs }, samples }): Figure => ({
    name,
    syncs,
    unit: 'ms',
    samples,
  }));
  return figures as { [Index in keyof Contenders]: Figure };
}

/**
 * Like `interleave`, but each sample is the mean processor time of `each` runs, which are numbered on from round to
 * round. So it counts rare work, such as a snapshot, and not what other programs are doing.
 */
export async function cpuTimes<const Contenders extends readonly Contender[]>(
  { rounds, each }: { readonly rounds: number; readonly each: number },
  contenders: Contenders,
): Promise<{ [Index in keyof Contenders]: Figure }> {
  const figures = contenders.map(({ name, syncs }) => ({ name, syncs, unit: 'ms' as const, samples: [] as number[] }));
  for (let round = 0; round < rounds; round++) {
    for (const [index, contender] of contenders.entries()) {
      const start = process.cpuUsage();
      for (let at = round * each; at < (round + 1) * each; at++) await contender.run(at);
      const { user, system } = process.cpuUsage(start);
      figures[index]?.samples.push((user + system) / 1000 / each);
    }
  }
  return figures as { [Index in keyof Contenders]: Figure };
}

/** A figure for a number of bytes. */
export function size(name: string, syncs: string, ...bytes: number[]): Figure {
  return { name, syncs, unit: 'MB', samples: bytes.map((count) => count / 1e6) };
}

/** The bytes of all the files under `folder`. */
export function bytesIn(folder: string): number {
  return fs
    .readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => fs.lstatSync(path.join(folder, name)))
    .reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0);
}

/** By nearest rank, so the 99th percentile of fewer than 100 samples is their largest. */
export function percentile({ samples }: Figure, rank: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil((samples.length * rank) / 100) - 1] ?? NaN;
}

/** The 50th percentile. */
export function median(figure: Figure): number {
  return percentile(figure, 50);
}
