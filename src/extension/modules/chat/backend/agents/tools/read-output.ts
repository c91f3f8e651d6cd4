import * as z from 'zod';
import { GreenroomError } from '../../model/errors';
import { limits } from '../../model/limits';
import { placeOf } from '../../model/place';
import type { SessionLog } from '../../storage/session-log';
import { recordedOutput } from '../commands/output-recorder';
import { excerptOf } from '../excerpt';
import { defineTool, lineArguments } from './tool';

/** A line too long to be shown whole could not be reached by paging, so it is broken up. */
const LONG_LINE = new RegExp(
  `[^\\r\\n]{${limits.lineCharacters / 2}}(?=[^\\r\\n]{${limits.lineCharacters / 2}})`,
  'gu',
);

export const readOutput = defineTool({
  name: 'read_output',
  description: 'Reads tool output that was left out to save room, by the id given in its place.',
  input: z.object({ id: z.string(), ...lineArguments }),
  subject: ({ id }) => id,
  async run({ id, offset, limit }, { log, outputCharacters }) {
    const lines = (await outputAt(log, id)).split('\n');
    const wrapped = lines.map((line) => (line.length > limits.lineCharacters ? line.replace(LONG_LINE, '$&\n') : line));
    return excerptOf(wrapped.join('\n'), { offset, limit, characters: outputCharacters }).text;
  },
});

async function outputAt(log: SessionLog, id: string): Promise<string> {
  const place = placeOf(id);
  const result = place && (await log.eventAt(place, 'call-finished'));
  if (result) return result.output;
  if (place && (await log.eventAt(place, 'command-started'))) return recordedOutput(log, place);
  throw new GreenroomError('not-found', `No output is stored under the id ${id}.`);
}
