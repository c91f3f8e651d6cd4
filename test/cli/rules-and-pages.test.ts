import assert from 'node:assert/strict';
import { closeSites, serveSite } from '../support/site';
import { cleanUp, Project } from './project';

describe('the CLI, with rules and web pages', () => {
  afterEach(async () => {
    await cleanUp();
    await closeSites();
  });

  it('names the rules and skills that the agent uses, and warns of a file that it cannot', async () => {
    const project = new Project({
      '../home/AGENTS.md': 'Mine.',
      'CLAUDE.md': 'Ours. @gone.md',
      'web/AGENTS.md': 'Web.',
      'web/a.js': '',
      '.claude/skills/release/SKILL.md': 'Cuts a release.',
    });
    const { options } = await project.model([
      { calls: [{ tool: 'read_file', args: { path: 'web/a.js' } }] },
      { calls: [{ tool: 'read_skill', args: { name: 'release' } }] },
    ]);
    const { stdout, stderr } = await project.run(['run', 'Go', ...options]);
    assert.match(
      stdout,
      /Rules: .*home\/AGENTS\.md, CLAUDE\.md\nSkills available: release\n[^]*Rules: web\/AGENTS\.md\n[^]*read_skill release/,
    );
    assert.match(stderr, /Can't use gone\.md, which CLAUDE\.md imports/);
  });

  it('holds a fetch at a gate until its host is allowed, or the tool is', async () => {
    const [site, other] = [await serveSite({ '/': '<h1>Café</h1>' }), await serveSite({ '/': '<p>Other' })];
    const project = new Project();
    const { server, options } = await project.model(
      [site, site, other].map(({ url }) => ({ calls: [{ tool: 'fetch_url', args: { url: url() } }] })),
    );
    const [gate] = (await project.json(['run', 'Go', ...options], 3)).gates;
    assert.deepEqual([gate.kind, gate.subject], ['fetch', site.url()]);
    await project.run(['approve', gate.id, '--always']);
    assert.equal((await project.json(['resume'], 3)).gates[0].subject, other.url());

    // As a process, so that the bundles that are loaded on demand are used.
    await project.run(['resume', '--allow-tool', 'fetch_url'], 0, { process: true });
    const results = server.requests.at(-1)!.messages.filter(({ role }) => role === 'tool');
    assert.deepEqual(
      results.map(({ text }) => text),
      ['# Café', '# Café', 'Other'],
    );
  });
});
