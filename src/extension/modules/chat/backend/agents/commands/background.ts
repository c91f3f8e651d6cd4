/* Commands that go on while the agent works. Each is known by the place of the event that started it, and ends with its run. */
import { GreenroomError, messageOf } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { callFinished, type SessionEvent } from '../../events/events';
import { parsePlaceId, placeId } from '../../events/place';
import type { SessionState } from '../../events/session-state';
import type { SessionLog } from '../../storage/session-log';
import { clip } from '../excerpt';
import { noteForModel } from '../notes';
import { orphansNote, runPrepared, type PreparedCommand } from './launch';
import { OutputRecorder } from './output';

/** How much of its last output the model is shown when a command ends by itself. */
const LAST_OUTPUT_CHARACTERS = 1000;

/** Why a background command is stopped, and whether that is news to the model. */
interface Stop {
  readonly outcome: string;
  readonly isNews: boolean;
}

interface Running {
  readonly controller: AbortController;
  readonly output: OutputRecorder;
  readonly ended: Promise<void>;
}

/** One run's background commands, by the position at which each started. */
export class BackgroundCommands {
  private readonly running = new Map<number, Running>();

  constructor(
    private readonly log: SessionLog,
    private readonly session: string,
  ) {}

  get isRunning(): boolean {
    return this.running.size > 0;
  }

  /** Stores the start of a command with the result of its call, and then starts it. */
  async start(
    { callId, command, notes }: { callId: string; command: string; notes: readonly string[] },
    prepared: PreparedCommand,
    hintsFor: (output: string) => string[],
  ): Promise<void> {
    const { log, session } = this;
    if (this.running.size >= limits.backgroundCommands) {
      throw new GreenroomError(
        'refused',
        `${limits.backgroundCommands} commands are running in the background already. Stop one first.`,
      );
    }
    let position = 0;
    await log.update(session, (state) => {
      position = state.position + 1;
      const said = `It was started in the background, under the id ${placeId({ session, position })}. read_output has what it prints, and stop_command ends it, as does the end of this run.`;
      const result = callFinished(callId, { output: `[${[said, ...notes].join(' ')}]` });
      return { events: [{ type: 'background-started', callId, command }, result] };
    });

    const controller = new AbortController();
    const output = new OutputRecorder(log, session, limits.outputCharacters, position);
    const run = async (): Promise<void> => {
      const outcome = await runPrepared(prepared, controller.signal, (text) => output.add(text)).then(
        (end) => [end.sentence, ...orphansNote(end), ...(end.succeeded ? [] : hintsFor(output.shown.text()))].join(' '),
        messageOf,
      );
      await output.flush();
      const stop = controller.signal.reason as Stop | undefined;
      const lastOutput = stop ? '' : output.shown.tail(LAST_OUTPUT_CHARACTERS).trim();
      const events = endEvents(session, { position, command }, stop?.outcome ?? outcome, lastOutput);
      await log.append(session, ...(stop?.isNews === false ? events.slice(0, 1) : events));
    };
    // If the store fails here, the command stays on record as running, and the next run reports its end.
    const ended = run()
      .catch(() => undefined)
      .finally(() => this.running.delete(position));
    this.running.set(position, { controller, output, ended });
  }

  /** Ends a command for `stop_command`, and returns that call's output. */
  async stop(id: string): Promise<string> {
    const place = parsePlaceId(id);
    if (!place || !(await this.log.eventAt(place, 'background-started'))) {
      throw new GreenroomError('not-found', `There is no background command with the id ${id}.`);
    }
    if (place.session !== this.session || !this.running.has(place.position)) return 'It has ended already.';
    await this.end(place.position, { outcome: 'It was stopped.', isNews: false });
    return 'It was stopped.';
  }

  /** Ends the commands that the user has asked to stop, in any window. */
  async obeyStops(): Promise<void> {
    const { background = [] } = this.isRunning ? await this.log.state(this.session) : {};
    for (const { position } of background.filter(({ stopRequested }) => stopRequested)) {
      await this.end(position, { outcome: 'The user stopped it.', isNews: true });
    }
  }

  async stopAll(): Promise<void> {
    const stop = { outcome: 'It was ended with the run. Start it again if you need it.', isNews: true };
    await Promise.all([...this.running.keys()].map((position) => this.end(position, stop)));
  }

  async storeOutput(): Promise<void> {
    await Promise.all([...this.running.values()].map(({ output }) => output.flush()));
  }

  private async end(position: number, stop: Stop): Promise<void> {
    const running = this.running.get(position);
    running?.controller.abort(stop);
    await running?.ended;
  }
}

/** The events that report the background commands which an interrupted run left on record. */
export function interruptedEvents(session: string, { background = [] }: SessionState): SessionEvent[] {
  return background.flatMap((each) =>
    endEvents(session, each, 'It ended when Greenroom was interrupted. Start it again if you need it.'),
  );
}

function endEvents(
  session: string,
  { position, command }: { position: number; command: string },
  outcome: string,
  lastOutput = '',
): SessionEvent[] {
  const named = `The background command ${placeId({ session, position })} (${clip(command, 100)}) is no longer running. ${outcome}`;
  return [
    { type: 'background-ended', of: position, outcome },
    noteForModel(lastOutput === '' ? named : `${named}\n\nIts last output:\n${lastOutput}`),
  ];
}
