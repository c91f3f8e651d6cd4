import * as vscode from 'vscode';
import { pageHtml, type PageAssets } from './page-html';

/** Has `webview` show one of the bundled pages, and lets it read nothing but their folder. */
export function loadPage(webview: vscode.Webview, extensionUri: vscode.Uri, name: PageAssets['name']): void {
  const assets = vscode.Uri.joinPath(extensionUri, 'dist', 'webview');
  const asset = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(assets, file)).toString();
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [assets] };
  webview.html = pageHtml({
    name,
    script: asset(`${name}.js`),
    style: asset(`${name}.css`),
    cspSource: webview.cspSource,
  });
}
