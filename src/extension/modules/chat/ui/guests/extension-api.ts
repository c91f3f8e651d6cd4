import * as z from 'zod';
import type { GreenroomApi, StagingSession, ToolDescription } from '../../../../api';
import { GreenroomError } from '../../backend';
import type { EditorWindow } from '../window/editor-window';

const optionsSchema = z.object({ agent: z.string(), title: z.string().optional(), id: z.string().optional() });

/** The API for other extensions. Each call finds the workspace anew, since the window may have opened it again. */
export function extensionApi(window: EditorWindow): GreenroomApi {
  return {
    async openSession(options) {
      const parsed = optionsSchema.safeParse(options);
      if (!parsed.success)
        throw new GreenroomError('invalid', `Can't open a session: ${z.prettifyError(parsed.error)}`);
      const { agent, title, id } = parsed.data;
      const { guests, sessions } = await window.trustedWorkspace();
      const session = id === undefined ? await guests.open(agent, title) : (await sessions.get(id)).id;
      return stagingSession(window, session, agent);
    },

    async tools() {
      const tools = await (await window.workspace()).guests.tools();
      // This does not compile until `ToolInputs`, in api.ts, has the arguments of every tool for guests.
      return tools.map(({ name, description, inputSchema }): ToolDescription => ({ name, description, inputSchema }));
    },
  };
}

function stagingSession(window: EditorWindow, id: string, guest: string): StagingSession {
  return {
    id,
    async call(tool, input) {
      if (typeof tool !== 'string')
        throw new GreenroomError('invalid', "A call needs a tool's name, such as read_file.");
      const { guests } = await window.trustedWorkspace();
      return guests.call(id, { guest, tool, input, allowSecretFiles: window.userSettings.allowSecretFiles });
    },
  };
}
