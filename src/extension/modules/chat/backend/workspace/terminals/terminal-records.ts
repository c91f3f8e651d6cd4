/*
 * 1. A terminal has a record, and holds its lease, from before its program starts until its last changes are stored.
 * 2. So a record whose lease is free belongs to a terminal whose last changes were not stored.
 */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import { join } from 'node:path';
import { GreenroomError, systemCode } from '../../model/errors';
import type { StateStore } from '../../storage/state-store';

/** The record of a terminal that this process has open. */
export interface TerminalRecord {
  readonly id: string;
  /** Stores what to tell the user if the terminal is never closed. */
  write(warning: string): Promise<void>;
  /** Ends the record. Unless the terminal's work `isStored`, its warning is left for the next process to give. */
  end(isStored: boolean): Promise<void>;
}

/** Which terminals are open in any process, so that one which dies does not go unnoticed. */
export class TerminalRecords {
  constructor(
    private readonly store: StateStore,
    private readonly folder: string,
  ) {}

  /** Reserves a record, which a workspace that may only be browsed refuses. */
  async reserve(): Promise<TerminalRecord> {
    const id = randomUUID();
    const lease = await this.store.lease(leaseOf(id));
    if (!lease) throw new GreenroomError('busy', "Can't reserve a staged terminal. Try again.");
    const file = join(this.folder, id);
    const write = async (warning: string): Promise<void> => {
      await fs.mkdir(this.folder, { recursive: true });
      await fs.writeFile(file, warning, { flush: true });
    };
    const end = async (isStored: boolean): Promise<void> => {
      try {
        if (isStored) await fs.rm(file, { force: true });
      } finally {
        await lease.release();
      }
    };
    return { id, write, end };
  }

  /** Gives, once, the warning of each terminal that was not closed in good order. */
  async takeWarnings(): Promise<string[]> {
    const warnings: string[] = [];
    for (const id of (await unlessGone(fs.readdir(this.folder))) ?? []) {
      if (await this.store.isLeased(leaseOf(id))) continue;
      const warning = await unlessGone(fs.readFile(join(this.folder, id), 'utf8'));
      await fs.rm(join(this.folder, id), { force: true });
      if (warning) warnings.push(warning);
    }
    return warnings;
  }
}

function leaseOf(terminal: string): string {
  return `terminal ${terminal}`;
}

async function unlessGone<Value>(reading: Promise<Value>): Promise<Value | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}
