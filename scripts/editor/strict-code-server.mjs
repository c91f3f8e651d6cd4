import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { cachedFolder } from './tool-cache.mjs';

const checkingFiles = ['code/browser/workbench/workbench.js', 'workbench/api/node/extensionHostProcess.js'];

/** The minified `isProposedApiEnabled`, which code-server makes return true, known by the function that follows it. */
const disabledCheck =
  /function ([\w$]+)\(([\w$]+),([\w$]+)\)\{return!0\}(?=function [\w$]+\([\w$]+,[\w$]+\)\{if\(!\1\([\w$]+,[\w$]+\)\)throw new Error\(`Extension)/g;

/**
 * A cached copy of `codeServer` that refuses proposed APIs, as stock VS Code does. code-server allows them all, so
 * tests would otherwise pass on an extension that users cannot run.
 */
export async function strictCopyOf(codeServer) {
  const manifest = fs.readFileSync(path.join(codeServer.folder, 'package.json'));
  const key = createHash('sha256').update(codeServer.folder).update(manifest).digest('hex');
  const folder = await cachedFolder(`strict-${key}`, (copy) => {
    fs.cpSync(codeServer.folder, copy, { recursive: true, verbatimSymlinks: true });
    for (const file of checkingFiles) restoreCheck(path.join(copy, 'lib/vscode/out/vs', file));
  });
  return { ...codeServer, folder };
}

function restoreCheck(file) {
  const code = fs.readFileSync(file, 'utf8');
  if (code.match(disabledCheck)?.length !== 1) {
    throw new Error(
      `Can't restore the proposed-API check in this code-server's ${path.basename(file)}. ` +
        'Take it off PATH, so that the version the tests know is installed instead.',
    );
  }
  fs.writeFileSync(
    file,
    code.replace(disabledCheck, 'function $1($2,$3){return!!$2.enabledApiProposals?.includes($3)}'),
  );
}
