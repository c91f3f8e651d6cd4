import { execFileSync } from 'node:child_process';
import type { RunOptions } from '../../../../../src/extension/modules/chat/backend';
import { hashOf } from '../../../../../src/extension/modules/chat/backend/events/blob';
import { openSqliteStore } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import type { Node } from '../../../../support/folders';
import type { SeenRequest, Step } from '../../../../support/model-server';
import { Project, serveModel, type Call } from '../../../../support/workspace';

export const onLinux = process.platform === 'linux' ? describe : describe.skip;

const restores: (() => void)[] = [];

/** Sets variables of this process until `restoreEnvironment`. */
export function setEnvironment(variables: Record<string, string>) {
  for (const [name, value] of Object.entries(variables)) {
    const earlier = process.env[name];
    restores.push(() =>
      earlier === undefined ? Reflect.deleteProperty(process.env, name) : (process.env[name] = earlier),
    );
    process.env[name] = value;
  }
}

export function restoreEnvironment() {
  for (const restore of restores.splice(0).reverse()) restore();
}

/** Tells whether the project's store, and so any export of it, holds a file with this text. */
export async function isStored(project: Project, text: string) {
  const store = await openSqliteStore((await project.workspace.info()).store);
  return store
    .blob(hashOf(text))
    .then(
      () => true,
      () => false,
    )
    .finally(() => store.close());
}

/** Runs git as the user. */
export function git(project: Project, ...args: string[]) {
  return execFileSync('git', args, { cwd: project.folder, encoding: 'utf8' });
}

/** A project whose files are all committed. */
export async function openRepository(files: Record<string, Node>) {
  const project = await Project.open(files);
  git(project, 'init', '-q', '-b', 'main');
  git(project, 'config', 'user.name', 'Test');
  git(project, 'config', 'user.email', 'test@example.invalid');
  git(project, 'add', '-A');
  git(project, 'commit', '-qm', 'first');
  return project;
}

/** Runs one turn in which `play` makes the agent's calls one by one, and can act as the user between them. */
export async function converse(
  project: Project,
  play: (call: (call: Call) => Promise<string>, lastRequest: () => SeenRequest) => Promise<void>,
  options: Partial<RunOptions> = {},
) {
  let answer: (step: Step) => void = () => undefined;
  let asked: () => void = () => undefined;
  const nextRequest = () => new Promise<void>((resolve) => (asked = resolve));
  const server = await serveModel(() => new Promise<Step>((resolve) => ((answer = resolve), asked())));
  const first = nextRequest();
  const run = project.workspace.runs.send(project.session, { text: 'Go.' }, { model: server.access(), ...options });
  await first;
  const call = async (made: Call) => {
    const next = nextRequest();
    answer({ calls: [made] });
    const ended = await Promise.race([next, run]);
    if (ended) throw new Error(`The run ended: ${JSON.stringify(ended)}`);
    return server.requests.at(-1)!.messages.findLast(({ role }) => role === 'tool')!.text;
  };
  await play(call, () => server.requests.at(-1)!);
  answer({ text: 'Done.' });
  return run;
}
