import type { SurveyedStream, Survey } from './survey';

const maxRangesNamed = 20;

/** Each damage that a survey found, as a sentence. */
export function problemsIn(survey: Survey): string[] {
  const streams = [...survey.streams.values()];
  const held = new Set(streams.flatMap((stream) => [...stream.blobs]));
  const strays = [...survey.badBlobs].filter((hash) => !survey.blobs.has(hash) && !held.has(hash));
  return [
    ...streams.flatMap((stream) =>
      problemsOf(stream, survey).map((problem) => `${printableName(stream.id)}: ${problem}.`),
    ),
    ...strays.map(
      (hash) => `The stored content ${printableName(hash)} is unreadable, and no session is known to use it.`,
    ),
  ];
}

function problemsOf(stream: SurveyedStream, survey: Survey): string[] {
  const head = stream.salvagedHead;
  if (!head) {
    const { records, badRecords, snapshots, badSnapshots } = stream;
    const hasTraces = stream.hasBadHead || records.size + badRecords.size + snapshots.size + badSnapshots.size > 0;
    return hasTraces ? ['only fragments are left, too few to restore'] : [];
  }
  const records = new Set([...stream.gaps(head.position), ...stream.badRecords].filter((n) => !stream.records.has(n)));
  const snapshots = [...stream.badSnapshots].filter((position) => !stream.snapshots.has(position));
  const blobs = [...stream.blobs].filter((hash) => !survey.blobs.has(hash));
  return [
    ...(head === stream.head ? [] : ['its entry in the list of sessions is unreadable']),
    ...(records.size === 0 ? [] : [`${numbered('record', [...records])} unreadable`]),
    ...snapshots.map((position) => `the snapshot at record ${position} is unreadable`),
    ...blobs.map((hash) => `the stored content ${printableName(hash)} is unreadable`),
  ];
}

/** Such as "record 3 is" or "records 3-7, 9 are". */
function numbered(noun: string, numbers: number[]): string {
  const ranges: { first: number; last: number }[] = [];
  for (const number of numbers.sort((a, b) => a - b)) {
    const range = ranges.at(-1);
    if (range?.last === number - 1) range.last = number;
    else ranges.push({ first: number, last: number });
  }
  const named = ranges.slice(0, maxRangesNamed).map(({ first, last }) => (first < last ? `${first}-${last}` : first));
  const list = named.join(', ') + (ranges.length > maxRangesNamed ? ` and others, ${numbers.length} in all,` : '');
  return numbers.length === 1 ? `${noun} ${list} is` : `${noun}s ${list} are`;
}

/** A damaged name may be any bytes, and is about to be printed. */
function printableName(name: string): string {
  return name.slice(0, 200).replace(/\p{Cc}/gu, '\uFFFD');
}
