/* What an imported event must satisfy besides its schema. */
import { hashOf } from '../../model/blob';
import type { SessionEvent } from '../../model/events';
import type { Place } from '../../model/place';
import type { Work } from '../../model/work';
import { checkIsWorkspacePath, isGitName } from '../../vfs/path-guards';

/** What is wrong with an event, if anything, as a phrase. */
export function faultOf(event: SessionEvent, position: number): string | undefined {
  const starts = event.type === 'session-created' || event.type === 'session-forked';
  if (starts !== (position === 1) && event.type !== 'lost') return 'is out of place';
  if (event.type === 'flush-started' && !/^[0-9a-f]{12}$/.test(event.id)) return 'has a bad flush id';
  // Otherwise a person would be shown one command and approve another.
  if (event.type === 'gate-opened' && event.hash !== hashOf(event.subject)) return 'misstates its question';
  const path = writtenPaths(event).find((each) => !isSafe(each)) ?? readPaths(event).find((each) => !isReadable(each));
  return path === undefined ? undefined : `has the path ${JSON.stringify(path.slice(0, 120))}, which is not allowed`;
}

/** The event with `rename` deciding the session of each place that it names, the latest stretch first. */
export function withPlaces(event: SessionEvent, rename: (place: Place) => string): SessionEvent {
  const moved = (place: Place): Place => ({ ...place, session: rename(place) });
  const movedWork = (work: Work): Work => ({
    ...work,
    earlier: work.earlier
      .toReversed()
      .map((each) => ({ ...each, session: rename({ ...each, position: each.through }) }))
      .reverse(),
    commandStarted: work.commandStarted && moved(work.commandStarted),
    summary: work.summary && moved(work.summary),
    outputFrom: work.outputFrom && moved(work.outputFrom),
  });
  const placed = 'from' in event ? { ...event, from: moved(event.from) } : event;
  return 'work' in placed ? { ...placed, work: movedWork(placed.work) } : placed;
}

function writtenPaths(event: SessionEvent): string[] {
  const holders: { path: string; movedFrom?: string }[] = [
    ...('entries' in event ? event.entries : []),
    ...('steps' in event ? event.steps : []),
    ...('hunks' in event ? event.hunks : []),
    ...('work' in event ? event.work.overlay.values() : []),
  ];
  return [
    ...holders.flatMap(({ path, movedFrom }) => [path, movedFrom ?? path]),
    ...('work' in event ? event.work.overlay.keys() : []),
    ...('changed' in event ? event.changed : []),
    ...('written' in event ? event.written : []),
    ...('leftAlone' in event ? event.leftAlone : []),
  ];
}

function readPaths(event: SessionEvent): string[] {
  const messages = [
    ...('message' in event ? [event.message] : []),
    ...('messages' in event ? event.messages : []),
    ...('work' in event ? event.work.inbox : []),
  ];
  const attachments = messages.flatMap((message) => (message.from === 'user' ? message.attachments : []));
  const files = [...attachments, ...('files' in event ? event.files : [])];
  return [...files.map(({ path }) => path), ...('work' in event ? event.work.seen.keys() : [])];
}

/** The agent may read inside `.git`. */
function isReadable(path: string): boolean {
  return isSafe(path.replace(/[^/]+/g, (name) => (isGitName(name) ? 'git' : name)));
}

/** The archive may go on to Windows, so its separator and its drives count everywhere. */
function isSafe(path: string): boolean {
  if (/^(\\|[a-z]:[\\/])/i.test(path) || path.split(/[\\/]/).some((name) => name === '..' || isGitName(name))) {
    return false;
  }
  try {
    checkIsWorkspacePath(path);
    return true;
  } catch {
    return false;
  }
}
