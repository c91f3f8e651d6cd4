/* The store's lock holds between the processes of one computer, on a disk that nothing else rewrites. */
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { readText } from './files';
import { foldersUpFrom, realPathOf } from './place';

const networkTypes =
  /^(nfs4?|cifs|smb3|smbfs|afpfs|afs|webdav|davfs|9p|ceph|lustre|vboxsf|fuse\.(sshfs|rclone|s3fs|gcsfuse|glusterfs))$/;
const syncedNames =
  /^(Dropbox( \(.+\))?|OneDrive( - .+)?|Google Drive|My Drive|iCloud ?Drive|Mobile Documents|CloudStorage|Nextcloud|ownCloud)$/i;

/** A warning if `store` is on a network or synced folder. */
export async function warnIfShared(store: string): Promise<string[]> {
  const sharing = sharingOf(await realPathOf(store), await mountTable());
  if (!sharing) return [];
  return [
    `This workspace's history is on a ${sharing} folder (${path.dirname(store)}), where another computer can damage ` +
      'it. Use it from one computer only, or move it to a local disk with "greenroom backup" and "greenroom relink".',
  ];
}

/** How `file` is shared with other computers, given the text of Linux's `/proc/self/mounts` or macOS's `mount`. */
export function sharingOf(file: string, mounts: string): 'network' | 'synced' | undefined {
  if (/^\\\\(?![?.]\\[a-z]:)/i.test(file)) return 'network';
  const types = new Map(mounts.split('\n').map(parseMount));
  const mountPoint = foldersUpFrom(file).find((folder) => types.has(folder));
  if (mountPoint && networkTypes.test(types.get(mountPoint) ?? '')) return 'network';
  return file.split(/[/\\]/).some((name) => syncedNames.test(name)) ? 'synced' : undefined;
}

function parseMount(line: string): [folder: string, type: string] {
  const [, folder = '', type = ''] = / on (\/.*) \(([^,)]+)/.exec(line) ?? line.split(' ');
  return [folder.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8))), type];
}

/** A system that will not say what is mounted costs only the warning. */
async function mountTable(): Promise<string> {
  try {
    if (process.platform === 'darwin') return (await promisify(execFile)('/sbin/mount', { timeout: 2000 })).stdout;
    return (await readText('/proc/self/mounts')) ?? '';
  } catch {
    return '';
  }
}
