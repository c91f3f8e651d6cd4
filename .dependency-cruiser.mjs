const backend = '^src/extension/modules/chat/backend/';
const shared = '^src/shared/';

/** What is checked with a browser's types, which most of the backend does not fit. */
const page = '^src/(webview/|extension/.*/protocol\\.ts$)';

/** The backend's folders, from the top down. A folder may import only from itself and from the rows below its own. */
const layers = [
  ['workspace'],
  ['tasks', 'frameworks'],
  ['agents'],
  ['tree'],
  ['vfs'],
  ['project'],
  ['registry'],
  ['storage', 'text'],
  ['system'],
  ['events'],
];

const layerRules = layers.flatMap((row, index) =>
  row.map((layer) => ({
    name: `${layer}-imports-downwards`,
    from: { path: `${backend}${layer}/` },
    to: { path: '^src/', pathNot: [shared, `${backend}(${[layer, ...layers.slice(index + 1).flat()].join('|')})/`] },
  })),
);

const rules = [
  ...layerRules,
  { name: 'no-cycles', from: {}, to: { circular: true } },
  { name: 'imports-resolve', from: {}, to: { couldNotResolve: true, pathNot: '^vscode$' } },
  // An optional peer is declared, but its entry in `peerDependenciesMeta` reads as if it were not.
  {
    name: 'packages-are-declared',
    from: {},
    to: { dependencyTypes: ['npm-no-pkg', 'npm-unknown'], dependencyTypesNot: ['npm-peer'] },
  },
  { name: 'only-the-library-imports-peers', from: { pathNot: '^src/library/' }, to: { dependencyTypes: ['npm-peer'] } },
  { name: 'source-stands-alone', from: {}, to: { path: '^(test|scripts)/' } },
  {
    name: 'backend-folders-are-layers',
    from: {},
    to: { path: backend, pathNot: `${backend}(index\\.ts$|(${layers.flat().join('|')})/)` },
  },
  { name: 'backend-knows-no-host', from: { path: backend }, to: { path: '^src/', pathNot: [backend, shared] } },
  { name: 'shared-stands-alone', from: { path: shared }, to: { path: '^src/', pathNot: shared } },
  {
    name: 'only-the-editor-host-imports-vscode',
    from: { path: [backend, '^src/(?!extension/)'] },
    to: { path: ['^vscode$', '/@types/vscode/'] },
  },
  {
    name: 'hosts-import-only-the-index',
    from: { pathNot: [backend, page] },
    to: { path: backend, pathNot: `${backend}index\\.ts$` },
  },
  {
    name: 'pages-import-only-the-views',
    from: { path: page },
    to: { path: backend, pathNot: `${backend}(workspace|tasks)/views\\.ts$` },
  },
  {
    name: 'hosts-stay-apart',
    from: { path: '^src/(cli|library|extension|mcp)/', pathNot: '^src/cli/commands/mcp\\.ts$' },
    to: { path: '^src/', pathNot: ['^src/$1/', backend, shared], dependencyTypesNot: ['type-only'] },
  },
  {
    name: 'the-mcp-server-is-loaded-on-demand',
    from: { path: '^src/cli/commands/mcp\\.ts$' },
    to: { path: '^src/', pathNot: ['^src/cli/', backend, shared], dynamic: false },
  },
  {
    name: 'webview-imports-only-types',
    from: { path: '^src/webview/' },
    to: { path: '^src/(?!webview/|shared/)', dependencyTypesNot: ['type-only'] },
  },
  { name: 'webview-has-no-node', from: { path: ['^src/webview/', shared] }, to: { dependencyTypes: ['core'] } },
];

export default {
  forbidden: rules.map((rule) => ({ severity: 'error', ...rule })),
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
