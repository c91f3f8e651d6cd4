/* Which steps made each hunk of a file, in words. */
import { firstFew, listInWords, shortened } from '../../../../../../shared/wording';
import { toolTraitsOf } from '../../../../../../shared/tools';
import { sameContent, sameData, sameMode, type Content, type Hunk, type LineSpan } from '../../events/files';
import { messageText, responseText } from '../../events/messages';
import { placeId, type Place } from '../../events/place';
import { taskId } from '../../events/tasks';
import { conversationAt, newestFirst } from '../../storage/event-ranges';
import type { SessionLog } from '../../storage/session-log';
import { hasWords, keptLine, type FileLine } from '../../text/follow-lines';
import { textLinesOf, type FileScope } from '../../vfs/hunks';
import { addedLine, entryWhere, removedLine, type Clue } from '../history/clues';
import { EventIndex } from '../history/event-index';
import { callBehind, stagingsOf, type StagingStep } from '../history/stagings';
import { subjectOfCall } from '../transcript';
import type { HunkOrigin, HunkOrigins } from './views';

const MOST = { promptCharacters: 200, wordCharacters: 600, responsesBack: 20, labels: 4 };

/** Some hunks, and the two contents that they lie between. */
export interface HunksBetween {
  readonly before: Content;
  readonly after: Content;
  readonly hunks: readonly Hunk[];
}

/** The steps behind the hunks of one file, as a session has it at `place`. `base` is the user's file. */
export async function originsOf(
  log: SessionLog,
  place: Place,
  { scope, base }: { scope: FileScope; base: Content },
  comparisons: readonly HunksBetween[],
): Promise<HunkOrigins[]> {
  const clues = new Map<{ readonly hunk: string }, Clue>();
  const users = await textLinesOf(base, scope);
  for (const sides of comparisons.filter(({ hunks }) => hunks.length > 0)) {
    const [before, after] = [await textLinesOf(sides.before, scope), await textLinesOf(sides.after, scope)];
    for (const hunk of sides.hunks) {
      const added = linesIn(after, hunk.after).filter((line) => !hunk.whole || !keptLine(line, before));
      const removed = linesIn(before, hunk.before).filter((line) => !hunk.whole || (after && !keptLine(line, after)));
      const isTelling = ({ lines, index }: FileLine): boolean => hasWords(lines[index] ?? '');
      const telling = (lines: FileLine[]): FileLine[] => (lines.some(isTelling) ? lines.filter(isTelling) : lines);
      const ofHunk = [
        ...telling(added).map((line) => addedLine(line, !keptLine(line, users))),
        ...telling(removed).map((line) => removedLine(line)),
        ...(hunk.whole ? wholeFileClues(scope.path, sides, after !== undefined) : []),
      ];
      for (const clue of ofHunk) clues.set({ hunk: hunk.id }, clue);
    }
  }

  const byHunk = new Map(
    comparisons.flatMap(({ hunks }) => hunks.map(({ id }) => [id, new Set<StagingStep>()] as const)),
  );
  for (const [{ hunk }, staging] of await stagingsOf(log, place, scope, clues)) byHunk.get(hunk)?.add(staging);
  // A change of line endings alone shows in no line's text.
  for (const { before, after, hunks } of comparisons) {
    const untraced = hunks.filter(({ id }) => byHunk.get(id)?.size === 0);
    if (untraced.length === 0 || sameContent(before, after)) continue;
    const clue = entryWhere(({ staged }) => sameContent(staged, after));
    for (const staging of (await stagingsOf(log, place, scope, new Map([[0, clue]]))).values())
      for (const { id } of untraced) byHunk.get(id)?.add(staging);
  }

  const described = new Map<string, HunkOrigin>();
  const origins: HunkOrigins[] = [];
  for (const [hunk, stagings] of byHunk) {
    const steps = new Set<HunkOrigin>();
    for (const staging of [...stagings].sort((a, b) => a.at - b.at || a.written.position - b.written.position)) {
      const origin = described.get(placeId(staging.written)) ?? (await describe(log, staging));
      described.set(origin.place, origin);
      steps.add(origin);
    }
    const labels = [...new Set([...steps].map(({ label }) => label))];
    const summary = labels.length > MOST.labels ? firstFew(labels, MOST.labels) : listInWords(labels);
    if (steps.size > 0) origins.push({ hunk, summary, steps: [...steps] });
  }
  return origins;
}

function linesIn(lines: readonly string[] | undefined, span: LineSpan): FileLine[] {
  return lines ? Array.from({ length: span.lines }, (_, at) => ({ lines, index: span.line + at })) : [];
}

/** What a whole-file change does besides its lines: the file is there or gone, has other bytes, or another mode. */
function wholeFileClues(path: string, { before, after }: HunksBetween, isText: boolean): Clue[] {
  if (after === null) return [entryWhere(({ staged }) => staged === null)];
  const clues: Clue[] = [];
  if (before === null || sameContent(before, after))
    clues.push(entryWhere((entry) => entry.path === path && entry.staged !== null));
  if (!isText && !sameData(before, after)) clues.push(entryWhere(({ staged }) => sameData(staged, after)));
  if (after.kind === 'file' && (before?.kind !== 'file' || !sameMode(before, after)))
    clues.push(entryWhere(({ staged }) => staged?.kind === 'file' && sameMode(staged, after)));
  return clues;
}

const promptIndex = new EventIndex(['messages-sent'], ({ session, position, messages }) => {
  const message = messages.findLast(({ from }) => from === 'user');
  return message && { session, position, prompt: shortened(messageText(message).trim(), MOST.promptCharacters) };
});

const personLabels = {
  edit: 'your edit',
  resolve: 'your resolution',
  restage: 'your restaging',
  accept: 'your decision',
  reject: 'your decision',
  undo: 'your undo',
  flush: 'your undo',
  terminal: 'your terminal',
} as const;

async function describe(log: SessionLog, { arrival, written, at, cause, task }: StagingStep): Promise<HunkOrigin> {
  const when = { place: placeId(written), at: new Date(at).toISOString() };
  if (cause.kind === 'review') return { kind: 'person', label: personLabels[cause.action], ...when };
  if (cause.kind === 'undo' || cause.kind === 'flush' || cause.kind === 'terminal')
    return { kind: 'person', label: personLabels[cause.kind], ...when };
  if (cause.kind === 'shared') return { kind: 'command', label: "your terminal or the agent's command", ...when };
  const caller = cause.kind === 'call' ? cause.result.caller : undefined;
  if (caller?.kind === 'guest') {
    const { guest, tool: name, subject } = caller;
    return { kind: 'agent', label: guest, agent: guest, call: { name, subject }, ...when };
  }

  // In a worker's own review, the messages are its supervisor's and no turns of the person's.
  const post = (await log.eventAt({ session: arrival.session, position: 1 }, 'session-forked'))?.post;
  const prompts = post ? [] : await promptIndex.inRanges(log, await conversationAt(log, arrival));
  const behind = cause.kind === 'call' ? await callBehind(log, cause.result) : undefined;
  const hosted = behind?.response.model.provider === 'agent' ? behind.response.model.model : undefined;
  const isCommand = cause.kind === 'background' || (behind && toolTraitsOf(behind.call.name).isCommand);
  const details = task
    ? [task.label.title]
    : [hosted, isCommand && (behind ? 'a command' : 'in the background')].filter(Boolean);
  const id = task?.label.id ?? (post && taskId(post.task));
  const step = id !== undefined ? `task ${id}` : prompts.length > 0 ? `turn ${prompts.length}` : 'the agent';
  const [agent, words] = [task?.agent ?? hosted, behind && (await wordsAt(log, behind.response))];
  return {
    kind: isCommand ? 'command' : 'agent',
    label: details.length > 0 ? `${step} (${details.join(', ')})` : step,
    ...(prompts.length > 0 && { turn: prompts.length, prompt: prompts.at(-1)?.prompt }),
    ...(task && { task: task.label }),
    ...(agent !== undefined && { agent }),
    ...(behind && { call: { name: behind.call.name, subject: subjectOfCall(behind.call) } }),
    ...(words && { words }),
    ...when,
  };
}

/** Models often say what they are about to do once, and then make several calls in silence. */
async function wordsAt(log: SessionLog, response: Place): Promise<string | undefined> {
  let left = MOST.responsesBack;
  for await (const event of newestFirst(
    log,
    await conversationAt(log, response),
    ['response-finished', 'messages-sent'],
    2,
  )) {
    if (event.type === 'messages-sent') {
      if (event.messages.some(({ from }) => from === 'user')) break;
      continue;
    }
    const words = responseText(event.parts, '\n').trim();
    if (words) return shortened(words, MOST.wordCharacters);
    if (--left === 0) break;
  }
  return undefined;
}
