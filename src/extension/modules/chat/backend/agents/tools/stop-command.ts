import * as z from 'zod';
import { defineRunTool } from './tool';

export const stopCommand = defineRunTool({
  name: 'stop_command',
  description: 'Ends a background command.',
  input: z.object({ id: z.string() }),
  subject: ({ id }) => id,
  async run({ id }, { run, call }) {
    const output = await run.shell.background.stop(id);
    await run.log.append(run.session, { type: 'call-finished', callId: call.id, output, failed: false, changed: [] });
    return undefined;
  },
});
