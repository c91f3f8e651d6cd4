/* Find the Breaking Change in the editor: the search with its progress, and the list of what to do about its answer. */
import * as vscode from 'vscode';
import { answerForAgent, answerInWords, namedIn, roleTexts } from '../../../../../../shared/bisect';
import { counted } from '../../../../../../shared/wording';
import type { BisectView, NamedHunk, ReviewView } from '../../../backend';
import type { WindowParts } from '../../commands';
import { notify, withCancellableProgress, type NotificationButton } from '../../notifications';
import { oneLine } from '../../row-text';

interface Choice extends vscode.QuickPickItem {
  readonly act?: () => Thenable<unknown>;
  /** The answer is still to be acted on afterwards. */
  readonly onlyLooks?: true;
}

/** The button that offers the search beside a failed check. */
export function bisectButton(session: string, title = 'Find the Breaking Change'): NotificationButton {
  return { title, command: 'greenroom.findBreakingChange', argument: { session } };
}

/** Searches a session's changes, and offers to act on the answer. */
export class BreakingChangeFinder {
  /** A search may take long, so its answer is offered again for as long as the review stays the same. */
  private last?: { readonly question: string; readonly found: BisectView };

  constructor(private readonly parts: WindowParts) {}

  async find(session: string, command: string): Promise<void> {
    const { window } = this.parts;
    const review = await (await window.trustedWorkspace()).review.get(session);
    const question = questionOf(session, command, review);
    const isKnown = this.last?.question === question && review.verification?.state === 'failed';
    const found = (isKnown ? this.last?.found : undefined) ?? (await this.search(session, command, review));
    const [name, [first]] = [await window.nameOf(session), namedIn(found)];
    this.last = first && { question, found };
    if (!first) {
      const output = { title: 'Show Output', command: 'greenroom.showVerification', argument: { session } };
      notify(found.outcome === 'passes' ? 'info' : 'warning', `${name}: ${answerInWords(found)}`, output);
      return;
    }

    await this.show(session, first);
    const chosen = await vscode.window.showQuickPick(this.choices(session, command, found), {
      title: `Find the Breaking Change: ${counted(found.runs, 'run')}`,
      placeHolder: answerInWords(found),
      ignoreFocusOut: true,
    });
    await chosen?.act?.();
    if (!chosen || chosen.onlyLooks) {
      const again = 'Run Find the Breaking Change again to act on the answer, without another search.';
      notify('info', `Nothing was decided in ${name}. ${again}`, bisectButton(session, 'Show the Answer'));
    }
  }

  private async search(session: string, command: string, { verification }: ReviewView): Promise<BisectView> {
    const { window, changes } = this.parts;
    const { flushes } = await window.trustedWorkspace();
    let shown = 0;
    return withCancellableProgress(
      {
        title: 'Finding the breaking change',
        cancel: () => flushes.stopVerifying(session),
        listen: (progress) =>
          window.onDidReceive((event) => {
            if (event.type !== 'progress' || event.job !== session) return;
            progress.report({ message: event.message, increment: (event.fraction - shown) * 100 });
            shown = event.fraction;
          }),
      },
      () => flushes.bisect(session, command, { all: verification?.all }).finally(() => changes.refresh()),
    );
  }

  /** The hunks come first: the list opens unasked, and an Enter that was meant for something else must decide nothing. */
  private choices(session: string, command: string, found: BisectView): Choice[] {
    const { window, runner, chat } = this.parts;
    const decide = (label: string, name: string, hunks: readonly NamedHunk[]): Choice[] => {
      const act = (): Thenable<unknown> =>
        vscode.commands.executeCommand(`greenroom.${name}`, { session, hunks: hunks.map(({ id }) => id) });
      return hunks.length > 0 ? [{ label: `${label} ${counted(hunks.length, 'Change')}`, act }] : [];
    };
    const send = async (): Promise<void> => {
      window.select(session);
      if (await runner.send({ text: answerForAgent(found) })) await chat.focus();
    };
    const searchAgain = (): Promise<void> => {
      this.last = undefined;
      return this.find(session, command);
    };
    return [
      ...namedIn(found).map((hunk): Choice => ({
        label: `$(diff) ${oneLine(`${hunk.path}:${hunk.line}`)}`,
        description: `+${hunk.added} −${hunk.removed} · ${roleTexts[hunk.role]}`,
        act: () => this.show(session, hunk),
        onlyLooks: true,
      })),
      { label: '', kind: vscode.QuickPickItemKind.Separator },
      ...decide('$(discard) Reject', 'rejectChange', found.breaking),
      ...decide('$(check) Accept', 'acceptChange', found.missing),
      { label: '$(send) Send to the Agent', description: 'with the output of the check', act: send },
      { label: '$(refresh) Search Again', act: searchAgain },
    ];
  }

  private async show(session: string, { path, id }: NamedHunk): Promise<void> {
    this.parts.window.select(session);
    await this.parts.walk.enter({ session, path }, { hunk: id });
  }
}

function questionOf(session: string, command: string, { files }: ReviewView): string {
  return JSON.stringify([session, command, files.flatMap(({ hunks }) => hunks.map(({ id, state }) => [id, state]))]);
}
