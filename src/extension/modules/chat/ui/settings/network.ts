/* The editor's proxy and certificate settings. VS Code applies them on this thread only, and the backend runs in others. */
import * as vscode from 'vscode';
import type { NetworkSettings } from '../../backend';

/** The editor's present settings. VS Code lets no workspace give them. */
export function editorNetworkSettings(): NetworkSettings {
  const http = vscode.workspace.getConfiguration('http');
  const text = (key: string): string | undefined => {
    const value = http.get(key);
    return typeof value === 'string' && value.trim() !== '' ? value.trim() : undefined;
  };
  const noProxy = http.get('noProxy');
  return {
    usesProxy: http.get('proxySupport') !== 'off',
    proxy: text('proxy'),
    noProxy: Array.isArray(noProxy) ? noProxy.map(String) : [],
    proxyAuthorization: text('proxyAuthorization'),
    checksProxyCertificates: http.get('proxyStrictSSL') !== false,
    usesSystemCertificates: http.get('systemCertificates') !== false,
  };
}
