import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { installExtension } from '../../../scripts/editor/code-server.mjs';
import { root } from '../../../scripts/project.mjs';
import { makeFolder } from '../../support/folders';
import { testCodeServer } from './served-editor';

/** The folder that the VSIX was unpacked to. */
export async function installedExtension(): Promise<string> {
  const extensions = await installedExtensions();
  return path.join(
    extensions,
    fs.readdirSync(extensions).find((name) => name.startsWith('greenroom.'))!,
  );
}

let installed: Promise<string> | undefined;

/** An extensions folder with the VSIX installed, which all of this process's editors share. */
export function installedExtensions(): Promise<string> {
  return (installed ??= (async () => {
    const [vsix, extensions] = [path.join(makeFolder(), 'greenroom.vsix'), makeFolder()];
    // In a process of its own, vsce's listing stays out of the test report.
    await promisify(execFile)(process.execPath, [path.join(root, 'scripts/package.mjs'), '--out', vsix]);
    await installExtension(await testCodeServer(), { vsix, extensions, state: makeFolder() });
    return extensions;
  })());
}
