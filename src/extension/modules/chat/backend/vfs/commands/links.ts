import fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { unlessClosed } from './folders';

/** Makes a link at `copy`, which stands for the user's `file`. */
export function makeLink(copy: string, target: string, file: string): void {
  // Windows lets anyone make a junction, but a link to a file takes a privilege.
  const leadsToFolder = (link: string): boolean =>
    unlessClosed(() => fs.statSync(resolve(dirname(link), target)))?.isDirectory() === true;
  fs.symlinkSync(target, copy, process.platform === 'win32' && [copy, file].some(leadsToFolder) ? 'junction' : 'file');
}
