import { posix } from 'node:path';
import * as vscode from 'vscode';
import { age, counted, sizeInWords } from '../../../../../shared/wording';
import type { ArtifactView, Workspace } from '../../backend';
import type { Commands, WindowParts } from '../commands';
import { confirm, notify } from '../notifications';
import { pick } from '../picker';
import { saveStagedEdits } from '../review/tabs';
import { workspacePathOf } from '../review/uris';
import { ownSession } from '../window';
import { pastUri } from './past-documents';

/** The versions of files that flushes wrote. */
export function versionCommands({ window }: WindowParts): Commands {
  async function showVersions(workspace: Workspace, path: string): Promise<void> {
    const versions = (await workspace.history.artifacts(path)).filter((version) => version.path === path);
    const need = { question: `Which version of ${path}?`, none: `No flush has written ${path}.` };
    const version = await pick(versions, need, describe);
    if (!version) return;
    const others = versions.filter((other) => other !== version);
    const actions = [
      { label: '$(go-to-file) Open', run: () => vscode.commands.executeCommand('vscode.open', uriOf(version)) },
      { label: '$(diff-single) Compare with What It Replaced', run: () => compareWithReplaced(version) },
      { label: '$(diff-single) Compare with Your File', run: () => compareWithFile(workspace, version) },
      others.length > 0 && {
        label: '$(diff-single) Compare with Another Version',
        run: () => compareWithOther(version, others),
      },
      vscode.workspace.isTrusted && { label: '$(history) Stage Again', run: () => restage(workspace, version) },
    ].filter((action) => action !== false);
    const title = `${path}, version ${version.version} of ${versions.length}`;
    await (await vscode.window.showQuickPick(actions, { title, placeHolder: describe(version).description }))?.run();
  }

  async function restage(
    { history, sessions, review }: Workspace,
    { id, path, version, ...flushed }: ArtifactView,
  ): Promise<void> {
    const inFocus = (await ownSession(sessions, window.sessionInFocus)) ?? flushed.session;
    const session = (await sessions.get(inFocus)).agent?.session ?? inFocus;
    const name = await window.nameOf(session);
    await saveStagedEdits(session);
    const replaces = (await review.get(session)).files.some((file) => [file.path, file.movedFrom].includes(path));
    if (replaces && !(await askToReplace(path, version, name))) return;
    window.select(session);
    const open = { title: 'Review', command: 'greenroom.openChange', argument: { session, path } };
    if (await history.restage(id, session)) notify('info', `Staged version ${version} of ${path} in ${name}.`, open);
    else notify('info', `${name} already sees ${path} as in version ${version}, so nothing was staged.`);
  }

  async function showFlushedFiles(): Promise<void> {
    const workspace = await window.workspace();
    const newest = new Map<string, ArtifactView>();
    for (const artifact of await workspace.history.artifacts()) {
      if (!newest.has(artifact.path)) newest.set(artifact.path, artifact);
    }
    const picked = await pick(
      [...newest.values()],
      { question: "Which file's versions?", none: 'No file has been flushed yet.' },
      ({ path, version, at }) => ({ label: path, description: `${counted(version, 'version')} · ${age(at)}` }),
    );
    if (picked) await showVersions(workspace, picked.path);
  }

  return {
    showFlushedFiles,

    async showFileVersions(target) {
      const workspace = await window.workspace();
      const path =
        target.path ?? (await workspacePathOf(workspace, target.uri ?? vscode.window.activeTextEditor?.document.uri));
      await (path === undefined ? showFlushedFiles() : showVersions(workspace, path));
    },
  };
}

function describe(artifact: ArtifactView): { label: string; description: string } {
  const { version, title, agent, task, at, size, undone } = artifact;
  const facts = [title, agent, task && `task ${task.id}`, task?.phase, age(at), sizeInWords(size), undone && 'undone'];
  return { label: `Version ${version}`, description: facts.filter(Boolean).join(' · ') };
}

function uriOf({ id, path }: ArtifactView, side: 'before' | 'after' = 'after'): vscode.Uri {
  return pastUri(path, { kind: 'artifact', artifact: id, side });
}

function compareWithReplaced(shown: ArtifactView): Promise<void> {
  return openDiff(uriOf(shown, 'before'), uriOf(shown), `Before ↔ Version ${shown.version}`);
}

async function compareWithFile(workspace: Workspace, shown: ArtifactView): Promise<void> {
  const file = vscode.Uri.file(await workspace.fileOf(shown.path));
  await openDiff(uriOf(shown), file, `Version ${shown.version} ↔ Your File`);
}

async function compareWithOther(shown: ArtifactView, others: readonly ArtifactView[]): Promise<void> {
  const other = await pick(others, { question: 'With which version?', none: 'There is no other version.' }, describe);
  if (!other) return;
  const [older, newer] = other.version < shown.version ? [other, shown] : [shown, other];
  await openDiff(uriOf(older), uriOf(newer), `Version ${older.version} ↔ Version ${newer.version}`);
}

function askToReplace(path: string, version: number, sessionName: string): Promise<boolean> {
  const question = `Replace the staged changes to ${path} with version ${version}?`;
  const detail = `${sessionName} has changes to this file that are not flushed. Undo Last Review Step brings them back.`;
  return confirm(question, detail, 'Replace');
}

async function openDiff(before: vscode.Uri, after: vscode.Uri, sides: string): Promise<void> {
  await vscode.commands.executeCommand('vscode.diff', before, after, `${posix.basename(before.path)} (${sides})`);
}
