/*
 * Node reads and scans all of a bundle before it runs any of it. So each large package that the source loads only on first
 * use is a bundle of its own, which all the hosts share.
 */
import path from 'node:path';

/** Each one's specifier, by the name of its bundle. */
export const lazyPackages = {
  'lazy-acp': '@agentclientprotocol/sdk',
  'lazy-anthropic': '@ai-sdk/anthropic',
  'lazy-charsets': 'encoding-sniffer',
  'lazy-editorconfig': 'editorconfig',
  'lazy-encodings': 'iconv-lite/encodings',
  'lazy-html': 'html-to-text',
  'lazy-mcp-client': '@modelcontextprotocol/client',
  'lazy-mcp-server': '@modelcontextprotocol/server',
  'lazy-mcp-stdio': '@modelcontextprotocol/client/stdio',
  'lazy-openai': '@ai-sdk/openai',
  'lazy-pg': 'pg',
  'lazy-seatbelt': '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js',
  'lazy-undici': 'undici',
};

/** Has a bundle load those packages from beside it. */
export const leaveOutLazyPackages = {
  name: 'leave-out-lazy-packages',
  setup(bundler) {
    const beside = (name) => ({ path: `./${name}.js`, external: true });
    bundler.onResolve({ filter: /^[^.]/ }, ({ path: specifier, kind }) => {
      // `greenroom mcp` needs the server at once, and as one copy with its transport.
      if (specifier === lazyPackages['lazy-mcp-server'] && kind !== 'dynamic-import') return undefined;
      const name = Object.keys(lazyPackages).find((each) => lazyPackages[each] === specifier);
      return name && beside(name);
    });
    // iconv-lite asks for its own tables when it first needs one.
    bundler.onResolve({ filter: /^\.\.\/encodings$/ }, ({ resolveDir }) =>
      resolveDir.endsWith(path.join('iconv-lite', 'lib')) ? beside('lazy-encodings') : undefined,
    );
  },
};
