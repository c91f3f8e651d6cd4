import * as vscode from 'vscode';
import * as z from 'zod';
import { age } from '../../../../shared/wording';
import type { SessionView, StagedFileView } from '../backend';
import { notify } from './notifications';
import { lineCounts } from './review/review-text';
import type { StagedChanges } from './review/staged-changes';
import { stagedPathOf, type StagedPath } from './review/uris';
import { literal } from './row-text';
import type { EditorWindow } from './window';

const targetSchema = z
  .object({
    session: z.string(),
    path: z.string(),
    /** A line of the staged file, counting from 1. */
    line: z.int(),
    /** The changes to decide, or those that a flush is to accept first. */
    hunks: z.array(z.string()),
    flush: z.string(),
    /** The commit's message is written. What is left is a flush and then the commit, or the commit alone. */
    commit: z.enum(['after-flush', 'alone']),
    checkpoint: z.string(),
    task: z.string(),
    gate: z.string(),
    /** What to say with an answer at a gate. */
    comment: z.string(),
    /** An event of a conversation. */
    place: z.string(),
    /** What is at that place, such as `decision`. */
    kind: z.string(),
    /** Which list of the tree to show more of. */
    list: z.string(),
    /** A message to send. */
    text: z.string(),
  })
  .partial();

/** What a command was invoked on: a tree node, a lens, a link or a resource. From the palette or a key, nothing. */
export type Target = z.infer<typeof targetSchema> & {
  readonly uri?: vscode.Uri;
  /** A click came while the tree was refreshing, so the editor named no row. What is in focus must not stand in for it. */
  readonly unknownRow?: true;
};

/** The target that a command's arguments name. */
export function targetOf(args: readonly unknown[]): Target {
  const [argument] = args;
  if (args.length > 0 && (argument ?? undefined) === undefined) return { unknownRow: true };
  if (argument instanceof vscode.Uri) return { ...stagedPathOf(argument), uri: argument };
  return targetSchema.parse(argument ?? {});
}

/** What a command needs, and how to ask for it. */
export interface PickOptions<View> {
  readonly fits?: (view: View) => boolean;
  readonly question: string;
  /** What to say if nothing fits. */
  readonly none: string;
  /** Asks even if only one fits. */
  readonly alwaysAsk?: boolean;
  /** The command writes the user's files, so it asks unless one session fits and no other is on screen. */
  readonly writes?: boolean;
  /** The session of a worker or a reviewer will do, if it is in focus. */
  readonly forAgents?: boolean;
  /** Another program's session will do, though Greenroom can't work in it. */
  readonly anySource?: boolean;
}

/** Finds what a command is meant for: what it was invoked on, else what is in focus, else the user's pick. */
export class Picker {
  constructor(
    private readonly window: EditorWindow,
    private readonly changes: StagedChanges,
  ) {}

  /** Undefined if no session fits or the user backs out. */
  async session(target: Target, options: PickOptions<SessionView>): Promise<string | undefined> {
    if (target.session !== undefined) return target.session;
    if (target.unknownRow) return this.anySession({ ...options, alwaysAsk: true });
    if (options.writes) return this.sessionToWrite(options);
    const { sessions } = await this.window.workspace();
    const inFocus = this.window.sessionInFocus;
    if (inFocus === undefined) return this.anySession(options);
    const view = await sessions.get(inFocus);
    // The user is looking at an agent's work, so no other session may be assumed.
    if (view.agent && !options.forAgents) return this.anySession({ ...options, alwaysAsk: true });
    if (!suits(view, options)) return this.anySession({ ...options, alwaysAsk: true });
    if (!fits(view, options)) return this.anySession(options);
    const shown = this.window.session;
    if (view.agent || shown === undefined || shown === inFocus) return inFocus;
    // The editor shows one session, and the chat another.
    const other = await sessions.get(shown);
    return !other.agent && suits(other, options) && fits(other, options)
      ? this.choose([view, other], options)
      : inFocus;
  }

  /** Like `session`, whatever is in focus. */
  async anySession(options: PickOptions<SessionView>): Promise<string | undefined> {
    return this.choose(await this.suiting(options), options);
  }

  /** A session that has staged changes. */
  stagedSession(
    target: Target,
    { forAgents, writes }: Pick<PickOptions<SessionView>, 'forAgents' | 'writes'> = {},
  ): Promise<string | undefined> {
    return this.session(target, {
      forAgents,
      writes,
      fits: (view) => view.stagedFiles > 0,
      question: writes ? "Flush which session's changes?" : "Which session's changes?",
      none: 'There are no staged changes.',
    });
  }

  /** Undefined if no staged file fits or the user backs out. */
  async file(
    target: Target,
    options: PickOptions<StagedFileView>,
  ): Promise<{ readonly session: string; readonly file: StagedFileView } | undefined> {
    const active = stagedPathOf(vscode.window.activeTextEditor?.document.uri);
    const session = await this.stagedSession(await this.withSessionOf(active, target, options), options);
    if (session === undefined) return undefined;
    const { files } = await this.changes.get(session);
    const fitting = files.filter((file) => fits(file, options));
    const inFocus = fitting.filter(
      ({ path }) => !target.unknownRow && active?.session === session && path === active.path,
    );
    const named = fitting.filter(({ path }) => path === target.path);
    const candidates = target.path !== undefined ? named : inFocus.length > 0 ? inFocus : fitting;
    const file = await pick(candidates, options, (view) => ({ label: view.path, description: lineCounts(view) }));
    return file && { session, file };
  }

  /** A command for a file means the staged file in the editor, whichever session the chat shows. */
  private async withSessionOf(
    active: StagedPath | undefined,
    target: Target,
    options: PickOptions<StagedFileView>,
  ): Promise<Target> {
    if (!active || target.session !== undefined || target.unknownRow) return target;
    const view = await (await this.window.workspace()).sessions.get(active.session);
    return view.stagedFiles > 0 && (!view.agent || options.forAgents) ? { ...target, session: active.session } : target;
  }

  private async sessionToWrite(options: PickOptions<SessionView>): Promise<string | undefined> {
    const { session: shown, sessionInFocus } = this.window;
    const views = (await this.suiting(options)).filter((view) => fits(view, options));
    const alwaysAsk = views.some(({ id }) => id !== shown || id !== sessionInFocus);
    const shownFirst = views.toSorted((a, b) => Number(b.id === shown) - Number(a.id === shown));
    return this.choose(shownFirst, { ...options, alwaysAsk });
  }

  private async suiting(options: PickOptions<SessionView>): Promise<SessionView[]> {
    const { sessions } = await this.window.workspace();
    return (await sessions.list()).filter((view) => suits(view, options));
  }

  private async choose(views: readonly SessionView[], options: PickOptions<SessionView>): Promise<string | undefined> {
    const inEditor = stagedPathOf(vscode.window.activeTextEditor?.document.uri)?.session;
    const picked = await pick(views, options, ({ id, title, source, status, stagedFiles, updatedAt }) => {
      const facts = [source ?? `${status} · ${stagedFiles} staged`, age(updatedAt)];
      if (id === this.window.session) facts.push('in the chat');
      if (id === inEditor) facts.push('in the editor');
      return { label: title, description: facts.join(' · ') };
    });
    return picked?.id;
  }
}

function fits<View>(view: View, options: PickOptions<View>): boolean {
  return options.fits?.(view) ?? true;
}

function suits({ source }: SessionView, { anySource = false }: PickOptions<SessionView>): boolean {
  return anySource || source === undefined;
}

/** The one view that fits, or the user's pick among several. */
export async function pick<View>(
  views: readonly View[],
  options: PickOptions<View>,
  describe: (view: View) => { readonly label: string; readonly description: string },
): Promise<View | undefined> {
  const fitting = views.filter((view) => fits(view, options));
  if (fitting.length === 0) notify('info', options.none);
  if (fitting.length <= (options.alwaysAsk ? 0 : 1)) return fitting[0];
  const items = fitting.map((view) => {
    const { label, description } = describe(view);
    return { view, label: literal(label), description: literal(description) };
  });
  return (await vscode.window.showQuickPick(items, { placeHolder: options.question, matchOnDescription: true }))?.view;
}

/** The heading of a group in a quick pick. The editor leaves it out if the group is empty. */
export function heading(label: string): vscode.QuickPickItem {
  return { label, kind: vscode.QuickPickItemKind.Separator };
}
