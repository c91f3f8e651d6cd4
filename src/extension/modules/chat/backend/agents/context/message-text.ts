/* The words in which Greenroom itself speaks in a request. */
import type { EventOf } from '../../model/events';
import type { Message } from '../../model/message';
import { placeId, type Place } from '../../model/place';
import type { InboxMessage } from '../../model/work';
import { clip } from '../excerpt';

const PATHS_CHARACTERS = 1000;

/** A message from the inbox, as the model reads it. */
export function textOf(message: InboxMessage): string {
  if (message.from === 'greenroom') return tagged('greenroom', message.text);
  const attachments = message.attachments.map(({ path, lines, text }) => {
    const range = lines ? ` lines="${lines.from}-${lines.to}"` : '';
    return `<attachment path=${JSON.stringify(path)}${range}>\n${text}\n</attachment>`;
  });
  return [message.text, ...attachments].join('\n\n');
}

/** What our own agent must know of a guest's call: the notes that the guest took, and the files that it changed. */
export function newsOf({ guest, changed, told }: EventOf<'guest-called'>): InboxMessage[] {
  if (changed.length === 0) return told;
  const paths = clip(changed.join(', '), PATHS_CHARACTERS);
  const text = `Another agent, ${JSON.stringify(guest)}, staged changes to ${paths}. Read before you change them.`;
  return [...told, { from: 'greenroom', text }];
}

/** What stands in a request for the messages that were summarised. */
export function briefingOf({ instructions, decisions, stagedFiles, summary }: EventOf<'context-summarised'>): Message {
  const sections = [
    tagged(
      'greenroom',
      'The conversation so far was compacted to save room. This stands for it. Carry on with the task.',
    ),
    ...instructions.map((instruction) => tagged('user-said', instruction)),
    decisions.length > 0 ? tagged('decisions', decisions.join('\n')) : '',
    stagedFiles.length > 0 ? tagged('staged-files', stagedFiles.join('\n')) : '',
    tagged('summary', summary),
  ];
  return { role: 'user', text: sections.filter(Boolean).join('\n\n') };
}

/** What stands in a request for the output of the result at `place`. */
export function droppedOutput(place: Place): string {
  return `[Left out to save room. read_output has it under the id ${placeId(place)}.]`;
}

function tagged(tag: string, text: string): string {
  return `<${tag}>\n${text}\n</${tag}>`;
}
