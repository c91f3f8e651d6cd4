import { randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import type * as vscode from 'vscode';

/** Has `webview` show one of the bundled pages, and lets it read nothing but their folder. */
export function loadPage(webview: vscode.Webview, extensionUri: vscode.Uri, name: PageAssets['name']): void {
  const assets = extensionUri.with({ path: posix.join(extensionUri.path, 'dist', 'webview') });
  const asset = (file: string): string =>
    webview.asWebviewUri(assets.with({ path: `${assets.path}/${file}` })).toString();
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [assets] };
  webview.html = pageHtml({
    name,
    script: asset(`${name}.js`),
    style: asset(`${name}.css`),
    cspSource: webview.cspSource,
  });
}

/** Which page it is, and where its bundle is, as the webview addresses it. */
interface PageAssets {
  readonly name: 'chat' | 'monitor';
  readonly script: string;
  readonly style: string;
  readonly cspSource: string;
}

/** A page's document. It can run its own script, load its own style and font, show the images that it is handed, and reach nothing else. */
export function pageHtml({ name, script, style, cspSource }: PageAssets): string {
  const nonce = randomBytes(18).toString('base64');
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${cspSource}`,
    `font-src ${cspSource}`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta http-equiv="x-dns-prefetch-control" content="off">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Greenroom ${name}</title>
    <link rel="stylesheet" href="${style}">
  </head>
  <body class="greenroom-${name}">
    <script nonce="${nonce}" src="${script}"></script>
  </body>
</html>`;
}
