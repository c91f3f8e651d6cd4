import fs from 'node:fs';
import path from 'node:path';

/** Settings by their full names. */
export type Settings = Record<string, unknown>;

/** Variables to add to the editor's environment. An undefined one is left out. */
export type Environment = Record<string, string | undefined>;

const offline: Settings = {
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'typescript.disableAutomaticTypeAcquisition': true,
  'workbench.enableExperiments': false,
  'workbench.settings.enableNaturalLanguageSearch': false,
};

/** Keeps the window still and cheap to draw. What changes how text is edited or saved stays at its default. */
const still: Settings = {
  'git.enabled': false,
  'editor.cursorBlinking': 'solid',
  'editor.minimap.enabled': false,
  'remote.autoForwardPorts': false,
  'typescript.tsserver.useSyntaxServer': 'never',
  'workbench.reduceMotion': 'on',
  'workbench.startupEditor': 'none',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.commandPalette.experimental.suggestCommands': false,
  'workbench.commandPalette.experimental.enableNaturalLanguageSearch': false,
};

/** Writes the user settings of an editor whose data folder is `state`. */
export function writeSettings(state: string, settings: Settings = {}): void {
  fs.mkdirSync(path.join(state, 'User'), { recursive: true });
  fs.writeFileSync(path.join(state, 'User/settings.json'), JSON.stringify({ ...offline, ...still, ...settings }));
}

/** This process's environment without the developer's own keys, proxies and Greenroom settings. */
export function testEnvironment(added: Environment): NodeJS.ProcessEnv {
  const own = /^(GREENROOM|OPENAI|ANTHROPIC)_|_(API_KEY|PROXY)$/i;
  return { ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !own.test(name))), ...added };
}
