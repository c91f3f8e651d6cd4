import { randomUUID } from 'node:crypto';
import { dirname, join } from 'node:path';
import { stagedTreeMarker } from '../../agents/commands/environment';
import { GreenroomError } from '../../model/errors';
import type { Services } from '../services';
import { markedShell } from './marked-shell';
import { OpenTerminal } from './open-terminal';
import type { TerminalChanges, TerminalRequest, Terminals, TerminalView } from './terminals';

/** The use cases on people's terminals. */
export class TerminalUseCases implements Terminals {
  private readonly terminals = new Map<string, OpenTerminal>();
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();

  constructor(private readonly services: Services) {}

  open(session: string, request: TerminalRequest): Promise<TerminalView> {
    return this.track(this.start(session, request));
  }

  async collect(id: string): Promise<TerminalChanges> {
    return this.track(this.named(id).collect());
  }

  async close(id: string): Promise<TerminalChanges> {
    const terminal = this.named(id);
    this.terminals.delete(id);
    return this.track(terminal.close());
  }

  /** Closes every terminal, before the store closes. */
  async closeAll(): Promise<void> {
    this.closing.abort(new GreenroomError('refused', 'The workspace was closed.'));
    await Promise.allSettled(this.underWay);
    await Promise.allSettled([...this.terminals.keys()].map((id) => this.close(id)));
  }

  private async start(session: string, request: TerminalRequest): Promise<TerminalView> {
    const { trees, location } = this.services;
    const tree = await trees.open(session, 'terminal', this.closing.signal);
    try {
      const { argv, env } =
        'shell' in request
          ? markedShell(request.shell, join(dirname(location.store), 'shell'))
          : { ...request, env: {} };
      const launch = await tree.launch(argv, { cwd: request.folder });
      const id = randomUUID();
      this.terminals.set(id, new OpenTerminal(tree));
      const { isMounted, aliases } = tree.layout;
      return {
        id,
        isMounted,
        aliases: [...aliases],
        launch: { ...launch, env: { ...launch.env, ...env, ...stagedTreeMarker } },
      };
    } catch (error) {
      await tree.close();
      throw error;
    }
  }

  private named(id: string): OpenTerminal {
    const found = this.terminals.get(id);
    if (!found) throw new GreenroomError('not-found', 'This staged terminal is closed. Open another.');
    return found;
  }

  private track<Result>(work: Promise<Result>): Promise<Result> {
    this.underWay.add(work);
    return work.finally(() => this.underWay.delete(work));
  }
}
