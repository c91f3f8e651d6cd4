/* Saves one session again and again, from another process. */
import { SqlitePersistence } from '../../../../src/extension/modules/chat/backend/agents/persistence';

void SqlitePersistence.open(process.argv[2]).then(async (sessions) => {
  for (;;) {
    await sessions.saveSession('shared', 'theirs');
    console.log('saved');
  }
});
