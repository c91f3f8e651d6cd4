import assert from 'node:assert/strict';
import type { SessionView, TranscriptItem } from '../../../src/extension/modules/chat/backend';
import { announcement, stagedSummary, statusNotice, usageInShort } from '../../../src/webview/session-summary';

const completed: SessionView = {
  id: 'session',
  title: 'Fix the cart',
  status: 'completed',
  updatedAt: '2026-01-01T00:00:00.000Z',
  stagedFiles: 1,
  conflicts: 0,
  resumable: false,
  undoable: false,
  pinned: false,
  usage: { inputTokens: 0, outputTokens: 0 },
};
const answer: TranscriptItem = { id: 'a', kind: 'assistant', text: 'Fixed.', reasoning: '', state: 'complete' };

describe("the chat's wording", () => {
  for (const status of ['interrupted', 'paused', 'waiting', 'failed', 'damaged'] as const) {
    it(`never lets a session that is ${status} pass for completed`, () => {
      const view = { ...completed, status, reason: 'The reason.' };

      assert.equal(statusNotice(view)?.title.toLowerCase(), status);
      assert.equal(announcement(view, [answer]).toLowerCase(), `${status}. the reason.`);
    });
  }

  it('tells of work that is left in an idle session, as after a restore', () => {
    assert.equal(statusNotice({ ...completed, status: 'idle' }), undefined);
    assert.equal(statusNotice({ ...completed, status: 'idle', resumable: true })?.title, 'Not finished');
  });

  it('reads out the last response and what is staged when a run completes', () => {
    assert.equal(announcement(completed, [answer]), 'The agent has finished. Fixed. 1 file staged.');
  });

  it('counts conflicts beside the staged files', () => {
    assert.equal(stagedSummary({ ...completed, stagedFiles: 1200, conflicts: 2 }), '1,200 files staged, 2 in conflict');
  });

  it('shortens token counts, and shows none where the server counted none', () => {
    assert.equal(usageInShort({ inputTokens: 12_000, outputTokens: 340 }), '12.3K tokens');
    assert.equal(usageInShort(completed.usage), '');
  });
});
