/* The editor's proxy and certificate settings. VS Code applies them on this thread only, and the backend runs in others. */
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { NetworkSettings } from '../../backend';

/** A proxy script can be slow to download, and a request must not wait for ever for it. */
const SYSTEM_PROXY_TIMEOUT_MS = 5000;

/** The editor's settings for a request to `origin`. VS Code lets no workspace give them. */
export async function editorNetworkSettings(origin: string): Promise<NetworkSettings> {
  const http = vscode.workspace.getConfiguration('http');
  const text = (key: string): string | undefined => {
    const value = http.get(key);
    return typeof value === 'string' && value.trim() !== '' ? value.trim() : undefined;
  };
  const noProxy = http.get('noProxy');
  const usesProxy = http.get('proxySupport') !== 'off';
  const proxy = text('proxy');
  return {
    usesProxy,
    proxy,
    noProxy: Array.isArray(noProxy) ? noProxy.map(String) : [],
    systemProxy: usesProxy && proxy === undefined ? await systemProxy(origin) : undefined,
    proxyAuthorization: text('proxyAuthorization'),
    checksProxyCertificates: http.get('proxyStrictSSL') !== false,
    usesSystemCertificates: http.get('systemCertificates') !== false,
  };
}

/** What the operating system or its proxy script says, if the editor can tell. */
async function systemProxy(origin: string): Promise<string | undefined> {
  const timeout = sleep(SYSTEM_PROXY_TIMEOUT_MS, undefined, { ref: false });
  return Promise.race([editorResolver()?.(origin), timeout]).catch(() => undefined);
}

type ProxyResolver = (url: string) => Promise<string | undefined>;

/** VS Code has no API for this, but hangs its resolver on its own copy of this package, where extensions can find it. */
function editorResolver(): ProxyResolver | undefined {
  for (const folder of ['node_modules.asar', 'node_modules']) {
    try {
      const path = join(vscode.env.appRoot, folder, '@vscode/proxy-agent');
      const { resolveProxyURL } = createRequire(__filename)(path) as { resolveProxyURL?: ProxyResolver };
      if (resolveProxyURL) return resolveProxyURL;
    } catch {
      // A desktop has the first folder, and a server the second. Another editor may have neither.
    }
  }
  return undefined;
}
