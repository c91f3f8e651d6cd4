import type { Page } from 'playwright-core';
import { makeFolder } from '../../support/folders';
import { EditorWindow, themes, type Theme } from './editor-window';
import { rememberScreens, watchPage } from './failure-evidence';
import { installedExtensions } from './installed';
import { kill } from './processes';
import { writeSettings, type Environment, type Settings } from './profile';
import { serveEditor, windowUrl, type ServedEditor } from './served-editor';
import { until } from './until';

/** How to launch an editor. */
export interface LaunchOptions {
  /** A folder or a .code-workspace file. Without one, the window is empty. */
  readonly workspace?: string;
  /** User settings. */
  readonly settings?: Settings;
  /** Added to the extension host's environment. GREENROOM_HOME is a new folder unless it is given here. */
  readonly env?: Environment;
  /** True turns Workspace Trust on, and the workspace then opens in Restricted Mode. By default it is trusted. */
  readonly trust?: boolean;
  readonly theme?: Theme;
  /** False leaves out TypeScript's language server, which is slow to start. Syntax is still coloured. */
  readonly typescript?: boolean;
}

const openEditors = new Set<Editor>();

after('close the editors that are still open', async () => {
  await Promise.all([...openEditors].map((editor) => editor.close()));
});

/** A running editor with the packaged extension installed, and its first window. */
export class Editor extends EditorWindow {
  constructor(
    page: Page,
    private readonly server: ServedEditor,
    /** The editor's GREENROOM_HOME. Give it to the CLI to share the store. */
    readonly home: string,
    /** The editor's data folder, which holds User/settings.json, workspace storage and logs/. */
    readonly state: string,
  ) {
    super(page);
  }

  /** Sends SIGKILL to every window's extension host, and waits until the editor has started another. */
  async killExtensionHost(): Promise<void> {
    const killed = this.server.extensionHosts();
    if (killed.length === 0) throw new Error('No extension host is running, so there is none to kill.');
    for (const pid of killed) kill(pid);
    await until('a new extension host', () => this.server.extensionHosts().some((pid) => !killed.includes(pid)));
  }

  /** Opens the same workspace in another window, which has an extension host of its own. */
  async openSecondTab(): Promise<EditorWindow> {
    const window = new EditorWindow(await openPage(this.server, this.page.url()));
    await window.ready();
    return window;
  }

  /** Ends the browser and every process of the editor. */
  async close(): Promise<void> {
    if (!openEditors.delete(this)) return;
    await rememberScreens(this.server.browser.pages());
    await this.server.close();
  }
}

/** Starts a new editor, with a profile of its own, and waits for its window. */
export async function launchEditor(options: LaunchOptions = {}): Promise<Editor> {
  const state = makeFolder();
  const env = { GREENROOM_HOME: makeFolder(), ...options.env };
  writeSettings(state, {
    'workbench.colorTheme': themes[options.theme ?? 'dark'].id,
    'security.workspace.trust.startupPrompt': 'never',
    ...options.settings,
  });
  const server = await serveEditor({ ...options, state, extensions: await installedExtensions(), env });
  try {
    const page = await openPage(server, windowUrl(server, options.workspace).href);
    const editor = new Editor(page, server, env.GREENROOM_HOME, state);
    await editor.ready();
    if (options.theme) await editor.themeShown(options.theme);
    openEditors.add(editor);
    return editor;
  } catch (error) {
    await rememberScreens(server.browser.pages());
    await server.close();
    throw error;
  }
}

async function openPage(server: ServedEditor, url: string): Promise<Page> {
  const page = await server.browser.newPage();
  watchPage(page);
  await page.goto(url);
  return page;
}
