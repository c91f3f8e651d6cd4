import type { RunOptions } from '../../../../../src/extension/modules/chat/backend';
import { makeFolder, writeTree, type Node } from '../../../../support/folders';
import { Project } from '../../../../support/workspace';
import { setEnvironment } from '../commands/setting';

/** All the text of the model's last request. */
export const everythingTold = ({ lastRequest }: Project) =>
  [lastRequest.system, ...lastRequest.messages.map(({ text }) => text)].join('\n');

export const timesTold = (project: Project, text: string) => everythingTold(project).split(text).length - 1;

/** The system prompt of a new turn. */
export async function promptOf(project: Project, options: Partial<RunOptions> = {}) {
  await project.attempt([], options);
  return project.lastRequest.system;
}

/** What the chat says besides the messages. */
export const noticesOf = async (project: Project) =>
  (await project.transcript()).flatMap((item) => (item.kind === 'notice' ? [item.text] : []));

/** Gives the user a home folder with these files, until `restoreEnvironment`. */
export function useHome(tree: Record<string, Node>) {
  const home = makeFolder(tree);
  const unset = { GREENROOM_OTHER_AGENTS_RULES: '', CODEX_HOME: '', CLAUDE_CONFIG_DIR: '', XDG_CONFIG_HOME: '' };
  setEnvironment({ HOME: home, USERPROFILE: home, ...unset });
  return home;
}

/** Writes files into Greenroom's own folder of per-user data. */
export const saveOwn = (project: Project, tree: Record<string, Node>) => writeTree(project.query.home!, tree);

/** A project that is the folder `inner` of a repository with these files. */
export async function openInside(tree: Record<string, Node>, inner: string) {
  const project = await Project.open({ '.git/HEAD': 'ref: refs/heads/main\n', ...tree });
  project.query = { kind: 'at', path: project.file(inner), home: makeFolder() };
  await project.reopen();
  project.session = await project.workspace.sessions.create();
  return project;
}
