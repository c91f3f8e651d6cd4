import assert from 'node:assert/strict';
import { ListedRows, type TreeNode } from '../../../../src/extension/modules/chat/ui/sessions/tree-rows';

class Node implements TreeNode {
  constructor(
    readonly id: string,
    readonly label: string,
  ) {}

  item() {
    return { id: this.id, label: this.label };
  }
}

/** Two sessions with two files each, of which the editor has listed the first's. */
async function listed() {
  const lists: Record<string, string[] | Error> = { root: ['a', 'b'], a: ['a1', 'a2'], b: ['b1', 'b2'] };
  const labels: Record<string, string> = {};
  const [read, told]: [string[], string[]] = [[], []];
  const idOf = (node: TreeNode | undefined) => (node as Node | undefined)?.id ?? 'root';
  const rows = new ListedRows(
    async (node) => {
      read.push(idOf(node));
      const list = lists[idOf(node)]!;
      if (list instanceof Error) throw list;
      return list.map((id) => new Node(id, labels[id] ?? id));
    },
    (node) => told.push(idOf(node)),
  );
  const [a] = await rows.childrenOf();
  const [a1] = await rows.childrenOf(a);
  const refresh = async () => {
    read.length = told.length = 0;
    await rows.refresh();
    return told;
  };
  return { rows, lists, labels, read, told, refresh, a: a!, a1: a1 as Node };
}

describe("the tree's listed rows", () => {
  it('are all that a refresh reads, and the editor hears nothing if none has changed', async () => {
    const { read, refresh } = await listed();
    assert.deepEqual([await refresh(), read], [[], ['root', 'a']]);
  });

  it('name a changed row alone, whose node stays the same object and is up to date', async () => {
    const { rows, labels, refresh, a, a1 } = await listed();
    labels.a1 = 'accepted';

    assert.deepEqual(await refresh(), ['a1']);
    assert.equal((await rows.childrenOf(a))[0], a1);
    assert.deepEqual([a1.label, (await rows.rowOf(a1)).label], ['accepted', 'accepted']);
  });

  it('name the parent of a changed list, and have its rows ready when the editor asks', async () => {
    const { rows, lists, labels, read, refresh, a } = await listed();
    lists.root = ['b', 'a'];
    lists.a = ['a2'];
    labels.a2 = 'moved up';

    assert.deepEqual(await refresh(), ['root']);
    assert.equal((await rows.childrenOf())[1], a);
    assert.deepEqual(await rows.childrenOf(a), [new Node('a2', 'moved up')]);
    assert.deepEqual(read, ['root', 'a']);
  });

  it('leave out what was folded, until the editor asks for it again', async () => {
    const { rows, lists, read, told, refresh, a } = await listed();
    await rows.forget(a);
    assert.deepEqual(told, ['a']);
    lists.a = ['a3'];

    assert.deepEqual([await refresh(), read], [[], ['root']]);
    assert.deepEqual(await rows.childrenOf(a), [new Node('a3', 'a3')]);
  });

  it('let the editor meet a failure, and come back when it has passed', async () => {
    const { rows, lists, refresh, a } = await listed();
    lists.a = new Error('The store is away.');
    assert.deepEqual(await refresh(), ['a']);
    await assert.rejects(rows.childrenOf(a), /away/);

    lists.a = ['a1'];
    assert.deepEqual(await refresh(), ['a']);
    assert.deepEqual(await rows.childrenOf(a), [new Node('a1', 'a1')]);
  });
});
