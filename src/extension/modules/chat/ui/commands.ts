import * as vscode from 'vscode';
import * as z from 'zod';
import type { ChatView } from './chat/chat-view';
import type { DecisionsTree } from './history/decisions-tree';
import { reportError } from './notifications';
import type { Picker } from './picker';
import type { HandMerges } from './review/hand-merges';
import type { ReviewDocuments } from './review/review-documents';
import type { ReviewWalk } from './review/review-walk';
import type { StagedChanges } from './review/staged-changes';
import { stagedPathOf } from './review/uris';
import type { SessionsTree } from './sessions/sessions-tree';
import type { StagedTerminals } from './sessions/staged-terminals';
import type { MonitorPanel } from './tasks/monitor-panel';
import type { TaskCards } from './tasks/task-cards';
import type { EditorWindow } from './window';

const targetSchema = z
  .object({
    session: z.string(),
    path: z.string(),
    /** The changes to decide, or those that a flush is to accept first. */
    hunks: z.array(z.string()),
    flush: z.string(),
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
  /** The editor names no row for a click that comes while the tree is refreshing. What is in focus must not stand in for it. */
  readonly unknownRow?: true;
};

/** A group of commands, by their names without `greenroom.`. */
export type Commands = Record<string, (target: Target) => unknown>;

/** Registers every command of `groups`. A command that fails tells the user why. */
export function registerCommands(log: vscode.LogOutputChannel, groups: readonly Commands[]): vscode.Disposable {
  const registrations = groups.flatMap(Object.entries<Commands[string]>).map(([name, command]) =>
    vscode.commands.registerCommand(`greenroom.${name}`, async (...args: unknown[]) => {
      try {
        await command(targetOf(args));
      } catch (error) {
        reportError(log, error);
      }
    }),
  );
  return vscode.Disposable.from(...registrations);
}

function targetOf(args: readonly unknown[]): Target {
  const [argument] = args;
  if (args.length > 0 && (argument ?? undefined) === undefined) return { unknownRow: true };
  if (argument instanceof vscode.Uri) return { ...stagedPathOf(argument), uri: argument };
  return targetSchema.parse(argument ?? {});
}

/** The parts of a window that commands work with. */
export interface WindowParts {
  readonly window: EditorWindow;
  readonly changes: StagedChanges;
  readonly picker: Picker;
  readonly tree: SessionsTree;
  readonly decisions: DecisionsTree;
  readonly chat: ChatView;
  readonly monitor: MonitorPanel;
  readonly cards: TaskCards;
  readonly documents: ReviewDocuments;
  readonly walk: ReviewWalk;
  readonly merges: HandMerges;
  readonly terminals: StagedTerminals;
  /** Shows what the last check printed. */
  readonly checkOutput: vscode.OutputChannel;
}
