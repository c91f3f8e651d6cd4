import os from 'node:os';
import path from 'node:path';

/** The folder of per-user data: `GREENROOM_HOME`, else the platform's. */
export function defaultHome(env = process.env, platform = process.platform): string {
  if (env.GREENROOM_HOME) return path.resolve(env.GREENROOM_HOME);
  if (platform === 'darwin') return path.join(os.homedir(), 'Library', 'Application Support', 'Greenroom');
  if (platform === 'win32') return path.join(folderFrom(env.LOCALAPPDATA, 'AppData/Local'), 'Greenroom');
  // VS Code's snap keeps the user's own value under this name.
  const data = snapsDataFolder(env) === undefined ? env.XDG_DATA_HOME : env.XDG_DATA_HOME_VSCODE_SNAP_ORIG;
  return path.join(folderFrom(data, '.local/share'), 'greenroom');
}

/** Inside a snap, the home folder that following its `XDG_DATA_HOME` gives, where there may be history. */
export function homeInSnap(env = process.env): string | undefined {
  const data = env.GREENROOM_HOME ? undefined : snapsDataFolder(env);
  return data && path.join(data, 'greenroom');
}

/** A snap points `XDG_DATA_HOME` at a folder of its own revision, which programs outside it know nothing of. */
function snapsDataFolder({ XDG_DATA_HOME: data }: NodeJS.ProcessEnv): string | undefined {
  return data?.startsWith(path.join(os.homedir(), 'snap', path.sep)) ? data : undefined;
}

function folderFrom(variable: string | undefined, inUserHome: string): string {
  return variable && path.isAbsolute(variable) ? variable : path.join(os.homedir(), inUserHome);
}
