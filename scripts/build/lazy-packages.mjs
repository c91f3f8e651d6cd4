/*
 * Node reads and scans all of a bundle before it runs any of it. So each large package that the source loads only on first
 * use is a bundle of its own, which all the hosts share.
 */
import path from 'node:path';

/** Each one's specifier, or the file that picks its parts, by the name of its bundle. */
export const lazyPackages = {
  'lazy-acp': '@agentclientprotocol/sdk',
  'lazy-anthropic': '@ai-sdk/anthropic',
  'lazy-chardet': 'chardet',
  'lazy-charsets': 'encoding-sniffer',
  'lazy-editorconfig': 'editorconfig',
  'lazy-encodings': 'iconv-lite/encodings',
  'lazy-html': 'html-to-text',
  'lazy-mcp-client': '@modelcontextprotocol/client',
  'lazy-mcp-server': './scripts/build/mcp-server.mjs',
  'lazy-mcp-stdio': '@modelcontextprotocol/client/stdio',
  'lazy-openai': '@ai-sdk/openai',
  'lazy-pg': 'pg',
  'lazy-seatbelt': '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js',
  'lazy-undici': 'undici',
  'lazy-yaml': 'yaml',
};

/** The source imports these as usual, since it calls them where it cannot wait. Each loads when one of these is called. */
const loadedByCall = {
  chardet: ['analyse'],
  yaml: ['isMap', 'isNode', 'isScalar', 'isSeq', 'parseAllDocuments', 'parseDocument', 'visit'],
};

function bundleOf(specifier) {
  if (/^@modelcontextprotocol\/server(\/stdio)?$/.test(specifier)) return 'lazy-mcp-server';
  return Object.keys(lazyPackages).find((name) => lazyPackages[name] === specifier);
}

/** Has a bundle load those packages from beside it. */
export const leaveOutLazyPackages = {
  name: 'leave-out-lazy-packages',
  setup(bundler) {
    const beside = (name) => ({ path: `./${name}.js`, external: true });
    bundler.onResolve({ filter: /^[^.]/ }, ({ path: specifier, namespace }) => {
      if (namespace === 'file' && Object.hasOwn(loadedByCall, specifier))
        return { path: specifier, namespace: 'by-call' };
      const name = bundleOf(specifier);
      return name && beside(name);
    });
    bundler.onLoad({ filter: /./, namespace: 'by-call' }, ({ path: specifier }) => ({
      contents: loadedByCall[specifier]
        .map((name) => `export const ${name} = (...args) => require('${specifier}').${name}(...args);`)
        .join('\n'),
    }));
    // iconv-lite asks for its own tables when it first needs one.
    bundler.onResolve({ filter: /^\.\.\/encodings$/ }, ({ resolveDir }) =>
      resolveDir.endsWith(path.join('iconv-lite', 'lib')) ? beside('lazy-encodings') : undefined,
    );
  },
};
