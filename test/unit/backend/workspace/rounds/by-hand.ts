import { execFileSync } from 'node:child_process';
import type { Project } from '../../../../support/workspace';

/** The person edits the staged text of a file. */
export async function handEdit({ workspace, session }: Project, path: string, from: string, to: string) {
  const { text, revision } = (await workspace.review.read(session, path, 'staged'))!;
  await workspace.review.edit(session, path, text.replace(from, to), revision);
}

/** The person runs some JavaScript in a staged terminal. */
export async function inTerminal({ workspace, session }: Project, script: string) {
  const { id, launch } = await workspace.terminals.open(session, { argv: [process.execPath, '-e', script] });
  execFileSync(launch.file, launch.args, { cwd: launch.cwd, env: { ...process.env, ...launch.env } });
  await workspace.terminals.close(id);
}
