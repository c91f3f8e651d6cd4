/* Drafting a commit's message from what was said in the session, with no request to a model. */
import { shortened } from '../../../../../../shared/wording';
import { headlineOf } from '../../agents/excerpt';
import { messageText, responseText } from '../../events/messages';
import type { SessionLog } from '../../storage/session-log';

const COLUMNS = 72;
const READ_EVENTS = 200;
const BODY = { turns: 3, characters: 1200, leastWords: 4 };

/**
 * The subject is the session's title, or for a later commit what the user first asked for after the position `since`. The
 * body is the agent's closing words of the last few turns.
 */
export async function draftMessage(log: SessionLog, session: string, since: number | undefined): Promise<string> {
  const { title } = await log.state(session);
  const { requests, closings } = await saidAfter(log, session, since ?? 0);
  const [request] = requests;
  // A title that nobody chose is the request's start, cut to fit a list.
  const isFromRequest = request !== undefined && (since !== undefined || title === headlineOf(request));
  const subject = subjectOf(isFromRequest ? request : (title ?? ''));
  // "Done." says nothing in a log.
  const telling = closings.filter((text) => text.split(/\s+/, BODY.leastWords).length === BODY.leastWords);
  const body = [...new Set(telling)].slice(-BODY.turns).map((text) => wrapped(shortened(text, BODY.characters)));
  return `${[subject || 'Apply the reviewed changes', ...body].join('\n\n')}\n`;
}

/** The first line of `text`, or as many of its sentences as fit, or else as many of its words. */
function subjectOf(text: string): string {
  const [first = ''] = plain(text).split('\n', 1);
  const line = first.replace(/\s+/g, ' ').replace(/(?<!\.)\.$/, '');
  const cut = shortened(line, COLUMNS);
  if (cut === line) return line;
  const sentences = /^.{20,}(?:(?<!\.\w)(?=\. )|[?!](?= ))/.exec(cut)?.[0];
  return sentences ?? cut.replace(/(?<=\S),? \S*…$/, '…');
}

/** The latest requests and closing words. Comments and their answers are left out: they make sense only in the review. */
async function saidAfter(
  log: SessionLog,
  session: string,
  after: number,
): Promise<Record<'requests' | 'closings', string[]>> {
  const types = ['comments-sent', 'messages-sent', 'response-finished'] as const;
  const requests: string[] = [];
  const closings: string[] = [];
  let isAboutComments = false;
  let areCommentsDue = false;
  for (const event of (await log.events(session, { types, after, newestFirst: true, limit: READ_EVENTS })).reverse()) {
    if (event.type === 'comments-sent') {
      areCommentsDue = true;
    } else if (event.type === 'messages-sent') {
      const texts = event.messages.filter(({ from }) => from === 'user').map(messageText);
      if (texts.length === 0) continue;
      [isAboutComments, areCommentsDue] = [areCommentsDue, false];
      if (!isAboutComments) requests.push(...texts.filter((text) => text.trim() !== ''));
    } else if (!isAboutComments && event.parts.every(({ type }) => type !== 'tool-call')) {
      // A hosted agent's own warnings come among its words, as quotations.
      closings.push(plain(responseText(event.parts).replace(/^>.*\n*/gm, '')));
    }
  }
  return { requests, closings };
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
