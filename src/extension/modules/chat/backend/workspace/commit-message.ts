/* Drafting a commit's message from what was said in the session, with no request to a model. */
import { shortened } from '../../../../../shared/wording';
import { messageText } from '../events/messages';
import type { SessionLog } from '../storage/session-log';

const COLUMNS = 72;
const READ_EVENTS = 200;
const BODY = { turns: 3, characters: 1200, leastWords: 4 };

/**
 * The subject is the session's title, or for a later commit what the user first asked for after the position `since`. The
 * body is the agent's closing words of the last few turns.
 */
export async function draftMessage(log: SessionLog, session: string, since: number | undefined): Promise<string> {
  const after = since ?? 0;
  const { title } = await log.state(session);
  const sent =
    since === undefined ? [] : await log.events(session, { types: ['messages-sent'], after, limit: READ_EVENTS });
  const asked = sent.flatMap(({ messages }) => messages.filter(({ from }) => from === 'user')).map(messageText);
  const [line = ''] = plain(asked.find((text) => text.trim() !== '') ?? title ?? '').split('\n', 1);
  const subject =
    shortened(line.replace(/\s+/g, ' ').replace(/(?<!\.)\.$/, ''), COLUMNS) || 'Apply the reviewed changes';

  const query = { types: ['response-finished'], after, newestFirst: true, limit: READ_EVENTS } as const;
  const closings = (await log.events(session, query))
    .filter(({ parts }) => parts.every(({ type }) => type !== 'tool-call'))
    .map(({ parts }) => plain(parts.map((part) => (part.type === 'text' ? part.text : '')).join('')))
    // "Done." says nothing in a log.
    .filter((text) => text.split(/\s+/, BODY.leastWords).length === BODY.leastWords);
  const body = [...new Set(closings)].slice(0, BODY.turns).reverse();
  return `${[subject, ...body.map((text) => wrapped(shortened(text, BODY.characters)))].join('\n\n')}\n`;
}

/** `git log` sends a message to the terminal as it is, and git may take a line that starts with `#` for a comment. */
function plain(text: string): string {
  return text
    .replace(/(?![\n\t])[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, '')
    .replace(/^#+ +/gm, '')
    .trim();
}

function wrapped(text: string): string {
  const tooLong = new RegExp(`(?=.{${COLUMNS + 1}})(.{1,${COLUMNS}}|\\S+) +`, 'gy');
  return text
    .split('\n')
    .map((line) => line.replace(tooLong, '$1\n'))
    .join('\n');
}
