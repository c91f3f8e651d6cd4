import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { ensureChromium } from '../../scripts/editor/chromium.mjs';
import { installExtension } from '../../scripts/editor/code-server.mjs';
import { root } from '../../scripts/project.mjs';
import { EditorWindow } from '../../test/editor/harness/editor-window';
import { writeSettings, type Settings } from '../../test/editor/harness/profile';
import { serveEditor, testCodeServer, windowUrl } from '../../test/editor/harness/served-editor';
import { until } from '../../test/editor/harness/until';
import { makeFolder } from '../../test/support/folders';
import type { LargeWorkspace } from './large-workspace';

/** A time for which the extension host's thread answered nothing. */
export interface Stall {
  /** When it ended, in milliseconds since 1970. */
  readonly at: number;
  readonly ms: number;
  /** The processor time that the thread used in it. For the rest it waited, as for its turn on a busy machine. */
  readonly busyMs: number;
}

/** What the probe has seen since the extension host started. */
export interface Seen {
  readonly stalls: readonly Stall[];
  /** The editor's own performance marks. */
  readonly marks: readonly { readonly name: string; readonly startTime: number }[];
  /** The scheme of each open document. */
  readonly documents: readonly string[];
}

/** A window whose extension host holds Greenroom and the probe. */
export interface ProbedEditor {
  readonly window: EditorWindow;
  seen(): Promise<Seen>;
}

/** When the editor set one of its marks for Greenroom, in milliseconds since 1970. */
export function markOf({ marks }: Seen, name: string): number {
  const found = marks.find((each) => each.name.startsWith(`code/extHost/${name}/greenroom.`));
  assert.ok(found, `The editor has no mark ${name} for Greenroom.`);
  return found.startTime;
}

/** Packages Greenroom, and installs it beside the probe in a new folder of extensions. */
export async function install(checkout = root): Promise<{ extensions: string; vsix: string }> {
  const [vsix, extensions] = [path.join(makeFolder(), 'greenroom.vsix'), makeFolder()];
  execFileSync(process.execPath, [path.join(checkout, 'scripts/package.mjs'), '--out', vsix], { stdio: 'pipe' });
  // The editor adopts what it finds in a folder that it has not used before.
  fs.cpSync(path.join(__dirname, 'probe'), path.join(extensions, 'bench.probe-0.0.0'), { recursive: true });
  await installExtension(await testCodeServer(), { vsix, extensions, state: makeFolder() });
  return { extensions, vsix };
}

/** Does `work` in a new editor with a new profile, from the moment that its window is ready. */
export async function inEditor<Result>(
  { extensions, workspace, settings }: { extensions: string; workspace: LargeWorkspace; settings: Settings },
  work: (editor: ProbedEditor) => Promise<Result>,
): Promise<Result> {
  await ensureChromium();
  const state = makeFolder();
  const portFile = path.join(state, 'probe-port');
  writeSettings(state, settings);
  // The tests' cache of compiled code is one that a user's editor does not have.
  const env = { GREENROOM_HOME: workspace.home, PROBE_PORT_FILE: portFile, NODE_DISABLE_COMPILE_CACHE: '1' };
  const server = await serveEditor({ state, extensions, env, typescript: false });
  const seen = async (): Promise<Seen> => {
    const port = await until('the probe', () => fs.existsSync(portFile) && fs.readFileSync(portFile, 'utf8'));
    return (await (await fetch(`http://127.0.0.1:${port}`)).json()) as Seen;
  };
  try {
    const window = new EditorWindow(await server.browser.newPage());
    await window.page.goto(windowUrl(server, workspace.project).href);
    await window.ready();
    return await work({ window, seen });
  } finally {
    await server.close();
  }
}
