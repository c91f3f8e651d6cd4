import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';

/** What a path answers: HTML, or whatever a handler does. */
export type Page = string | http.RequestListener;

const sites: http.Server[] = [];

export const redirect =
  (location: string, status = 302): Page =>
  (_request, response) =>
    response.writeHead(status, { location }).end();

export const content =
  (type: string | undefined, body: string | Buffer, headers: http.OutgoingHttpHeaders = {}): Page =>
  (_request, response) =>
    response.writeHead(200, { ...(type && { 'content-type': type }), ...headers }).end(body);

/** A web site on loopback, until `closeSites`. Each has a port of its own, and so is another host. */
export async function serveSite(pages: Record<string, Page>) {
  const visits: http.IncomingMessage[] = [];
  const server = http.createServer((request, response) => {
    visits.push(request);
    const page = pages[request.url ?? ''];
    if (typeof page === 'function') return page(request, response);
    response.writeHead(page === undefined ? 404 : 200, { 'content-type': 'text/html' });
    response.end(page ?? '<h1>No such page</h1>');
  });
  sites.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, visits, url: (path = '/') => `http://${host}${path}` };
}

export async function closeSites() {
  for (const server of sites.splice(0)) {
    const closed = once(server.close(), 'close');
    server.closeAllConnections();
    await closed;
  }
}
