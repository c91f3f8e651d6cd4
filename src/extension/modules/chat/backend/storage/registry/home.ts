import os from 'node:os';
import path from 'node:path';

/** The folder of per-user data: `GREENROOM_HOME`, else the platform's. */
export function defaultHome(env = process.env, platform = process.platform): string {
  if (env.GREENROOM_HOME) return path.resolve(env.GREENROOM_HOME);
  if (platform === 'darwin') return path.join(os.homedir(), 'Library', 'Application Support', 'Greenroom');
  if (platform === 'win32') return path.join(folderFrom(env.LOCALAPPDATA, 'AppData/Local'), 'Greenroom');
  return path.join(folderFrom(env.XDG_DATA_HOME, '.local/share'), 'greenroom');
}

function folderFrom(variable: string | undefined, inUserHome: string): string {
  return variable && path.isAbsolute(variable) ? variable : path.join(os.homedir(), inUserHome);
}
