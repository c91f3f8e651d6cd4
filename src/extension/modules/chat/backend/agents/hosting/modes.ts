/* Keeps a hosted agent's mode, and what the session knows of its modes and slash commands, in step. */
import { isDeepStrictEqual } from 'node:util';
import { GreenroomError } from '../../../../../../shared/errors';
import type { SessionEvent } from '../../events/events';
import type { Run } from '../run';
import type { RunningAgent } from './running-agent';

/** Makes the mode that the run was given the session's, and sets the session's. */
export async function chooseMode(run: Run, agent: RunningAgent, mode: string | undefined): Promise<void> {
  const { program } = agent.setup;
  const ids = agent.connection.offers.modes.map(({ id }) => id);
  if (mode !== undefined && ids.includes(mode))
    await run.log.append(run.session, { type: 'agent-mode-chosen', agent: program.name, mode });
  await applyMode(run, agent);
  await storeOffers(run, agent);
  if (mode === undefined || ids.includes(mode)) return;
  const offered = ids.length > 0 ? `Choose one of ${ids.join(', ')}.` : 'It has no modes.';
  throw new GreenroomError('invalid', `${program.title} has no mode "${mode}". ${offered}`);
}

/** Sets the mode that the user has chosen, unless this process has had it already. */
export async function applyMode({ log, session, signal }: Run, agent: RunningAgent): Promise<void> {
  const { hosted } = await log.state(session);
  const mode = hosted?.agent === agent.setup.program.name ? hosted.chosenMode : undefined;
  if (mode === undefined || mode === agent.chosenMode) return;
  agent.chosenMode = mode;
  const { offers } = agent.connection;
  if (offers.mode !== mode && offers.modes.some(({ id }) => id === mode)) await agent.connection.setMode(mode, signal);
}

/** Stores the agent's modes and slash commands, if they have changed. */
export async function storeOffers(
  { log, session }: Run,
  { connection: { offers }, chosenMode, setup }: RunningAgent,
): Promise<void> {
  const agent = setup.program.name;
  await log.update(session, ({ hosted }) => {
    const known = hosted?.agent === agent ? hosted : undefined;
    const isChoiceDue = known?.chosenMode !== chosenMode;
    const mode = isChoiceDue ? known?.mode : offers.mode;
    const now = {
      modes: offers.modes,
      mode,
      commands: offers.commands.length > 0 ? offers.commands : (known?.commands ?? []),
    };
    if (known && isDeepStrictEqual(now, { modes: known.modes, mode: known.mode, commands: known.commands }))
      return undefined;
    const events: SessionEvent[] = [{ type: 'agent-offered', agent, ...now }];
    // An agent that has left the chosen mode, as when its plan was approved, is not put back into it.
    if (chosenMode !== undefined && mode !== undefined && !isChoiceDue && mode !== chosenMode)
      events.push({ type: 'agent-mode-chosen', agent, mode });
    return { events };
  });
}
