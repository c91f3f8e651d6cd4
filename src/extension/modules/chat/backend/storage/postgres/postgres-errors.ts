import { GreenroomError, messageOf, systemCode } from '../../model/errors';
import type { Address } from './address';

/** The server could not be reached, or the connection ended. Trying again may help. */
export class ConnectionLost extends Error {
  override readonly name = 'ConnectionLost';
}

/** What to do about an SQLSTATE, or about a class of them. */
const advice = new Map([
  ['28', 'Check the user, and the password in PGPASSWORD or ~/.pgpass.'],
  ['3D000', 'Create the database, or correct its name.'],
  ['25006', 'Connect to the primary server, as a user who may write.'],
  ['42501', "Ask the database's owner for that right."],
  ['53100', 'Earlier work is safe. Free some space on the server, and try again.'],
]);
const LOCK_TIMEOUT = '55P03';
/** A broken connection, a server that is stopping or starting, too many connections, or a stalled transaction. */
const PASSING = /^(08|57P0|53300|25P03)/;

/** What an error from `pg` means: a `ConnectionLost`, or else a failure to tell the user of. */
export function translated({ name }: Address, error: unknown): Error {
  const said = (messageOf(error) || (systemCode(error) ?? 'no answer')).replace(/\.$/, '');
  // That complaint is `pg`'s own, and has no SQLSTATE.
  const [why, state] = said.includes('client password must be')
    ? ['it asks for a password, and none was found', '28']
    : [said, sqlStateOf(error)];
  if (state === undefined || PASSING.test(state)) return new ConnectionLost(why);
  if (state === LOCK_TIMEOUT)
    return new GreenroomError('busy', `Another client is holding up the store ${name}. Try again when it is done.`);
  const next = advice.get(state) ?? advice.get(state.slice(0, 2)) ?? "See the server's log, and try again.";
  return new GreenroomError('io', `Can't use the store ${name}: ${why}. ${next}`);
}

/** The error for a server that stayed out of reach. */
export function unreachable({ name }: Address, { message }: ConnectionLost): GreenroomError {
  const next = /does not support SSL|certificate/.test(message)
    ? 'Give the server a certificate, and name its authority with sslrootcert=FILE in the address. On a network that you trust, add sslmode=disable instead.'
    : 'What was saved is safe. Check the address, the network and that the server runs, then try again.';
  return new GreenroomError('io', `Can't reach the store ${name}: ${message}. ${next}`);
}

/** Says that `what` is wrong with a store's data. */
export function damaged({ name }: Address, what: string): GreenroomError {
  const next = 'Restore the database from a backup, or delete that session.';
  return new GreenroomError('damaged', `The store ${name} is damaged: ${what}. ${next}`);
}

function sqlStateOf(error: unknown): string | undefined {
  return error instanceof Error && 'severity' in error ? systemCode(error) : undefined;
}
