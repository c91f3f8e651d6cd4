import assert from 'node:assert/strict';
import path from 'node:path';
import { sharedFolderOf, WindowMemory } from '../../../src/extension/modules/chat/ui/window-storage';
import { makeFolder, writeTree } from '../../support/folders';

describe("a window's storage", () => {
  it('is the same folder while an earlier extension host of the workspace still lives', () => {
    const folder = (id: string) => path.join('/data/workspaceStorage', id, 'greenroom.greenroom-agent');
    for (const id of ['6f1c2ab0', '-6f1c2ab0', '-7']) {
      assert.equal(sharedFolderOf(folder(id)), folder(id));
      assert.equal(sharedFolderOf(folder(`${id}-1`)), folder(id));
    }
  });

  it('has a value, and then its removal, for the next window as soon as it is told', () => {
    const folder = path.join(makeFolder(), 'memory');
    const [window, next] = [new WindowMemory(folder), new WindowMemory(folder)];
    assert.deepEqual(next.keys(), []);

    void window.update('chat.draft.../a', { text: 'Typed' });
    assert.deepEqual([next.keys(), next.get('chat.draft.../a')], [['chat.draft.../a'], { text: 'Typed' }]);
    void window.update('chat.draft.../a', undefined);
    assert.deepEqual([next.keys(), next.get('chat.draft.../a', 'none')], [[], 'none']);
  });

  it('takes a file that a power cut has emptied for none', () => {
    const folder = makeFolder();
    writeTree(folder, { 'session.json': '' });
    assert.equal(new WindowMemory(folder).get('session'), undefined);
  });

  it("moves in the drafts of the editor's workspace state, but replaces no newer one", async () => {
    const [state, memory] = [new WindowMemory(makeFolder()), new WindowMemory(makeFolder())];
    await Promise.all([state.update('a', 'old'), state.update('b', 'old'), memory.update('b', 'new')]);

    const moved = memory.moveIn(state);

    assert.deepEqual([memory.get('a'), memory.get('b')], ['old', 'new']);
    await moved;
    assert.deepEqual(state.keys(), []);
  });
});
