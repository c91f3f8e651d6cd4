/* What journeys import. It adds hooks to mocha, so it loads only in a test file. */
export type { EditorWindow, Theme } from './editor-window';
export { inSteps } from './in-steps';
export { installedExtension } from './installed';
export { launchEditor, type Editor, type LaunchOptions } from './launch-editor';
export { until } from './until';
