import * as z from 'zod';
import { GreenroomError } from '../../model/errors';
import { limits } from '../../model/limits';
import { parsePlaceId } from '../../model/place';
import type { SessionLog } from '../../storage/session-log';
import { backgroundOutput, recordedOutput } from '../commands/output-recorder';
import { excerptOf } from '../excerpt';
import { defineTool, lineArguments } from './tool';

/** A line too long to be shown whole could not be reached by paging, so it is broken up. */
const LONG_LINE = new RegExp(
  `[^\\r\\n]{${limits.lineCharacters / 2}}(?=[^\\r\\n]{${limits.lineCharacters / 2}})`,
  'gu',
);

export const readOutput = defineTool({
  name: 'read_output',
  description: "Reads a background command's output, or output that was left out to save room, by its id.",
  input: z.object({ id: z.string(), ...lineArguments }),
  subject: ({ id }) => id,
  async run({ id, offset, limit }, { log, outputCharacters }) {
    const { text, standing } = await outputAt(log, id);
    const lines = text.split('\n');
    const wrapped = lines.map((line) => (line.length > limits.lineCharacters ? line.replace(LONG_LINE, '$&\n') : line));
    const all = wrapped.join('\n');
    if (standing === undefined) return excerptOf(all, { offset, limit, characters: outputCharacters }).text;
    // Of a server, it is the latest that is wanted.
    const earlier = all.slice(0, Math.max(0, all.length - outputCharacters / 2)).split('\n').length;
    const excerpt = excerptOf(all, {
      offset: offset ?? (limit === undefined ? earlier : 1),
      limit,
      characters: outputCharacters,
    });
    return `${excerpt.text.trimEnd()}\n[${standing}]`;
  },
});

async function outputAt(log: SessionLog, id: string): Promise<{ text: string; standing?: string }> {
  const place = parsePlaceId(id);
  const result = place && (await log.eventAt(place, 'call-finished'));
  if (result) return { text: result.output };
  if (place && (await log.eventAt(place, 'command-started'))) return { text: await recordedOutput(log, place) };
  if (place && (await log.eventAt(place, 'background-started'))) return backgroundOutput(log, place);
  throw new GreenroomError('not-found', `No output is stored under the id ${id}.`);
}
