import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { contributes } from '../../../package.json';

const root = path.join(__dirname, '../../..');

describe('the manifest', () => {
  it('has the alias languages that the script generates', () => {
    const { status, stderr } = spawnSync(process.execPath, ['scripts/review-languages.mjs', '--check'], { cwd: root });

    assert.equal(status, 0, String(stderr));
  });

  it("has no setting that a project's committed settings could set", () => {
    for (const [name, { scope }] of Object.entries(contributes.configuration.properties)) {
      assert.ok(scope === 'application' || scope === 'machine', name);
    }
  });

  it('names only declared commands in its menus, keys, welcome views and walkthrough', () => {
    const declared = new Set(contributes.commands.map(({ command }) => command));
    const uses = JSON.stringify([
      contributes.menus,
      contributes.keybindings,
      contributes.viewsWelcome,
      contributes.walkthroughs,
    ]);

    const named = [...uses.matchAll(/command(?:":"|:)(greenroom\.\w+)/g)].map(([, command]) => command!);

    assert.ok(named.length > 0);
    assert.deepEqual(
      named.filter((command) => !declared.has(command)),
      [],
    );
  });

  it("has no key of the review that acts while a comment is typed, whose box has the review's context", () => {
    for (const { key, when } of contributes.keybindings)
      assert.ok(!when.includes('greenroom-review') || when.includes('!commentEditorFocused'), key);
  });

  it('reads exactly the context keys that the extension declares', () => {
    const source = fs.readFileSync(path.join(root, 'src/extension/modules/chat/ui/context-keys.ts'), 'utf8');
    const declared = /interface ContextKeys[^]*?\n}/.exec(source)![0].match(/(?<=^ {2})\w+(?=:)/gm)!;
    const clauses = JSON.stringify(contributes)
      .match(/"when":"[^"]*"/g)!
      .join();

    const read = new Set(clauses.match(/(?<=(?<!config\.|view == |PanelId == ')greenroom\.)\w+/g));

    assert.deepEqual([...read].sort(), declared.sort());
  });

  describe('and its page in the manual', () => {
    const manual = fs.readFileSync(path.join(root, 'docs/reference/commands.md'), 'utf8');
    const titles = new Map(contributes.commands.map(({ command, title }) => [command, title]));

    /** These columns of each row of the table under `heading`, sorted. */
    function table(heading: string, ...columns: number[]): string[] {
      const section = manual.split('\n## ').find((text) => text.startsWith(heading))!;
      const rows = section
        .split('\n')
        .filter((line) => line.startsWith('|'))
        .slice(2);
      return rows.map((row) => columns.map((column) => row.split('|')[column]!.trim()).join(' ')).sort();
    }

    it('have the same commands', () => {
      const declared = [...titles].map(([command, title]) => `${title} \`${command.replace('greenroom.', '')}\``);
      assert.deepEqual(table('Commands', 1, 2), declared.sort());
    });

    it('have the same keys', () => {
      const declared = contributes.keybindings.map(({ key, command }) => `${key} ${titles.get(command)}`.toLowerCase());
      assert.deepEqual(
        table('Keys', 1, 3).map((row) => row.toLowerCase()),
        declared.sort(),
      );
    });

    it('have the same settings', () => {
      const declared = Object.keys(contributes.configuration.properties).map((name) => `\`${name}\``);
      assert.deepEqual(table('Settings', 1), declared.sort());
    });
  });
});
