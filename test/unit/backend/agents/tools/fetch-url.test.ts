import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import type { RunOptions } from '../../../../../src/extension/modules/chat/backend';
import { fetchPage } from '../../../../../src/extension/modules/chat/backend/agents/web/fetch-page';
import { closeSites, content, redirect, serveSite, type Page } from '../../../../support/site';
import { closeProjects, eventually, Project, serveModel } from '../../../../support/workspace';
import { converse, restoreEnvironment, setEnvironment } from '../commands/setting';

const fetchUrl = (url: string) => ({ tool: 'fetch_url', args: { url } });
const allowed = { allowedTools: ['fetch_url'] };

/** What the model is told of each of these pages. */
async function fetched(...pages: Page[]) {
  const site = await serveSite(Object.fromEntries(pages.map((page, index) => [`/docs/${index}`, page])));
  const calls = pages.map((_, index) => fetchUrl(site.url(`/docs/${index}`)));
  return (await (await Project.open()).attempt(calls, allowed)).map((text) => text.replaceAll(site.host, 'site'));
}

/** A session whose model fetches these addresses, one in each step. */
async function browsing(urls: string[], more: Partial<RunOptions> = {}) {
  const [project, server] = [await Project.open(), await serveModel(urls.map((url) => ({ calls: [fetchUrl(url)] })))];
  const options = { model: server.access(), ...more };
  return {
    project,
    start: async () => (await project.workspace.runs.send(project.session, { text: 'Go.' }, options)).status,
    resume: async () => (await project.workspace.runs.resume(project.session, options)).status,
    gate: async () => (await project.workspace.gates.list())[0]!,
    results: () => server.requests.at(-1)!.messages.flatMap(({ role, text }) => (role === 'tool' ? text : [])),
  };
}

describe('fetch_url', () => {
  afterEach(async () => {
    await closeProjects();
    await closeSites();
    restoreEnvironment();
  });

  describe('at its gate', () => {
    it('sends nothing until the user approves, even after a reload, and then asks again for the next page', async () => {
      const site = await serveSite({ '/a?q=1': 'Page A.' });
      const { project, start, resume, gate, results } = await browsing([site.url('/x/../a?q=1#top'), site.url('/b')], {
        allowedCommands: 'all',
      });
      assert.equal(await start(), 'waiting');
      await project.reopen();
      const { id, kind, subject } = await gate();
      assert.deepEqual([kind, subject, site.visits.length], ['fetch', site.url('/a?q=1'), 0]);
      await project.workspace.gates.approve(id);
      assert.equal(await resume(), 'waiting');
      await project.workspace.gates.deny((await gate()).id, 'Not that one.');
      assert.equal(await resume(), 'completed');
      assert.equal(results()[0], 'Page A.');
      assert.match(results()[1]!, /denied this fetch.*Not that one/);
      assert.equal(site.visits.length, 1);
    });

    it('asks no more about a host that is always allowed, but does about another', async () => {
      const [site, other] = [await serveSite({}), await serveSite({})];
      const { project, start, resume, gate } = await browsing([site.url('/a'), site.url('/b'), other.url()]);
      await start();
      await project.workspace.gates.approve((await gate()).id, { always: true });
      assert.equal(await resume(), 'waiting');
      assert.deepEqual([site.visits.length, other.visits.length, (await gate()).subject], [2, 0, other.url()]);
      assert.deepEqual(await project.workspace.gates.allowed(), [`fetch_url ${site.host}`]);
    });

    it('follows a redirect on the same host, and leaves one to another host for an approval of its own', async () => {
      const other = await serveSite({ '/': 'Elsewhere.' });
      const site = await serveSite({ '/a': redirect('b', 301), '/b': redirect(other.url()) });
      const { project, start, resume, gate, results } = await browsing([site.url('/a'), other.url()]);
      await start();
      await project.workspace.gates.approve((await gate()).id);
      assert.equal(await resume(), 'waiting');
      assert.ok(results()[0]!.startsWith(`It redirects to ${other.url()}, which needs its own approval.`));
      assert.deepEqual([site.visits.length, other.visits.length, (await gate()).subject], [2, 0, other.url()]);
    });

    it('follows a redirect to another host that is allowed, and sends it no cookie', async () => {
      const other = await serveSite({ '/caf%C3%A9': 'Elsewhere.' });
      const location = Buffer.from(other.url('/café')).toString('latin1');
      const site = await serveSite({
        '/': (_, reply) => reply.writeHead(307, { location, 'set-cookie': 'a=b' }).end(),
      });
      const allowedTools = [site, other].map(({ host }) => `fetch_url ${host}`);
      const [result] = await (await Project.open()).attempt([fetchUrl(site.url())], { allowedTools });
      assert.equal(result, `[Redirected to ${other.url('/caf%C3%A9')}]\nElsewhere.`);
      assert.equal(other.visits[0]!.headers.cookie, undefined);
    });

    it('refuses what is no plain web address, without asking', async () => {
      const [site, project] = [await serveSite({}), await Project.open()];
      for (const url of [`file://${project.file('a')}`, 'data:,a', `${site.host}/a`, ''])
        assert.match(await project.refusal(fetchUrl(url)), /starts with https:\/\/ or http:\/\//);
      assert.match(await project.refusal(fetchUrl(`http://docs:x@${site.host}/`)), /user name/);
      assert.match(await project.refusal(fetchUrl(site.url(`/${'a'.repeat(4000)}`))), /over 4000 characters/);
      assert.equal(site.visits.length, 0);
    });
  });

  describe('reading a page', () => {
    it('gives HTML as text, with its headings, code, tables and links, and without its scripts', async () => {
      const [text] = await fetched(`<!doctype html><html><head><style>p{}</style></head><body>
        <script>track()</script><svg><text>Logo</text></svg>
        <h2>Set <em>up</em><a href="#set-up"></a></h2>
        <p>Call <code>init()</code> &amp; see <a href="../api?a=1">the API</a>.<img alt="A plan" src="data:,x">
        <pre><code>if (a &lt; b) {\n  <a href="/go">go</a>();\n}\n</code></pre>
        <table><tr><th>Key<th>Default<tr><td>size<td>3</table><ul><li>One<li><a href="javascript:x()">Two</a></ul>`);
      assert.deepEqual(text!.split('\n\n'), [
        '## Set up',
        'Call `init()` & see the API <http://site/api?a=1>.[image: A plan]',
        '```\nif (a < b) {\n  go();\n}\n```',
        ' | Key | Default\n | size | 3',
        ' * One\n * Two',
      ]);
    });

    it('gives other text as it is, whatever its type, but for terminal codes', async () => {
      const source = 'let a: Array<b>;\n';
      const types = ['text/plain', 'application/json', 'video/mp2t', 'application/octet-stream', 'nonsense', undefined];
      assert.deepEqual(
        await fetched(...types.map((type) => content(type, source)), content('text/plain', 'a\x1b[2J\r\nb')),
        [...types.map(() => source), 'a[2J\nb'],
      );
    });

    it('decodes the charset that a header, a meta tag or a BOM names, and else UTF-8', async () => {
      const text = '日本語のページ';
      const pages = [
        content('text/plain; charset="Shift_JIS"', iconv.encode(text, 'shift_jis')),
        content('text/html', iconv.encode(`<meta charset=euc-jp><p>${text}`, 'euc-jp')),
        content('text/html; charset=latin1', iconv.encode(text, 'utf-16le', { addBOM: true })),
        content('text/html; charset=unheard-of', text),
        content(undefined, gzipSync(`<html><p>${text}`), { 'content-encoding': 'gzip' }),
      ];
      assert.deepEqual(await fetched(...pages), Array(pages.length).fill(text));
    });

    it('gives a long page in parts, from one fetch', async () => {
      const paragraphs = Array.from({ length: 3000 }, (_, index) => `<p>Paragraph ${index} of a long page.`);
      const site = await serveSite({ '/': `<p>${'word '.repeat(1000)}${paragraphs.join('')}` });
      await converse(
        await Project.open(),
        async (call) => {
          const first = await call(fetchUrl(site.url()));
          const [, offset, id] = /Continue with offset (\d+)\.\]\n.* the id (\S+)\.\]$/.exec(first)!;
          const rest = await call({ tool: 'read_output', args: { id, offset: Number(offset) } });
          assert.equal(first.split('word').length, 1001);
          assert.deepEqual(
            (first + rest).match(/Paragraph \d+/g),
            paragraphs.map((_, index) => `Paragraph ${index}`),
          );
        },
        allowed,
      );
      assert.equal(site.visits.length, 1);
    });

    it('stops at 5 MB of a page that never ends, or that unpacks to far more', async () => {
      const endless: Page = (_request, response) => {
        const more = () => void response.write('line\n'.repeat(10_000), (error) => error ?? more());
        more();
      };
      const packed = content('text/plain', gzipSync('a long line\n'.repeat(5e6)), { 'content-encoding': 'gzip' });
      for (const text of await fetched(endless, packed)) assert.match(text, /^\[Only its first 5 MB were fetched\.\]/);
    });

    it('goes through the proxy', async () => {
      const proxy = await serveSite({ 'http://docs.test/a': 'By the proxy.' });
      setEnvironment({ http_proxy: proxy.url(), no_proxy: 'nothing.test' });
      const project = await Project.open();
      assert.deepEqual(await project.attempt([fetchUrl('http://docs.test/a')], allowed), ['By the proxy.']);
    });
  });

  describe('when it fails', () => {
    it('costs one error that names the cause, and the run goes on', async () => {
      const results = await fetched(
        (_request, response) => response.writeHead(404, { 'content-type': 'text/html' }).end('<h1>Gone</h1>'),
        content('application/pdf', '%PDF-1.7'),
        content('application/octet-stream', Buffer.from([1, 0, 2])),
        redirect('/docs/3'),
        redirect('data:,a'),
        (_request, response) => response.destroy(),
        (_request, response) => response.write('Half', () => response.destroy()),
        content('text/plain', 'not packed', { 'content-encoding': 'gzip' }),
        '<div id="app"></div><script>draw()</script>',
      );
      const expected = [
        /^Error: The server answered with HTTP 404\.\n# Gone$/,
        /^Error: .* it is application\/pdf/,
        /^Error: .* it is not text/,
        /^Error: .* redirects more than 10 times/,
        /^Error: Can't fetch where .* redirects to/,
        /^Error: .* the connection failed/,
        /^Error: .* the connection failed/,
        /^Error: .* the connection failed/,
        /no text\. Scripts are not run/,
      ];
      expected.forEach((pattern, index) => assert.match(results[index]!, pattern));
    });

    it('gives up on a server that stays silent, or stalls in the middle', async () => {
      const site = await serveSite({ '/silent': () => undefined, '/stalls': (_, response) => response.write('Half') });
      const options = { signal: new AbortController().signal, seconds: 0.2, mayFollow: async () => false };
      for (const path of ['/silent', '/stalls'])
        await assert.rejects(fetchPage(new URL(site.url(path)), options), /it took over 0\.2 seconds/);
    });

    it('ends with Stop, and is not repeated by Resume', async () => {
      const site = await serveSite({ '/': () => undefined });
      const { project, start, resume, results } = await browsing([site.url()], allowed);
      const run = start();
      await eventually(() => site.visits.length);
      await project.workspace.runs.stop(project.session);
      assert.deepEqual([await run, await resume(), site.visits.length], ['paused', 'completed', 1]);
      assert.match(results()[0]!, /may have run/);
    });
  });
});
