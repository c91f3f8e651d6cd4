import { GreenroomError } from '../model/errors';
import { valueSchemas } from './config-schema';
import { nearestName } from './nearest-name';

const GLOB_PREFIX = 'settings.encoding.';
const SECRET_NAME = /(key|token|secret|password|authorization|credential)$/i;
const knownKeys = ['settings', ...valueSchemas.keys()];

/** Why a secret is refused, and where it belongs. */
export const SECRET_REASON =
  'looks like a secret, and everyone who has the project can read this file. ' +
  'Set GREENROOM_API_KEY, or in VS Code use Choose Model';

/** The names in a dotted key. Under `settings.encoding` the rest is one glob, dots and all. */
export function pathOfKey(key: string): string[] {
  if (key.startsWith(GLOB_PREFIX)) return ['settings', 'encoding', key.slice(GLOB_PREFIX.length)];
  if (knownKeys.includes(key)) return key.split('.');
  throw new GreenroomError('invalid', `${describeUnknownKey(key)}.`);
}

/** Says what is wrong with a key that a config can't have, and what to use instead. */
export function describeUnknownKey(key: string): string {
  const name = lastNameOf(key);
  // The key comes from the project, and is shown in terminals.
  const shown = JSON.stringify(key.slice(0, 100));
  if (name === 'allowsecretfiles') return `${shown} can't come from a project. Only your own settings or flags set it`;
  if (SECRET_NAME.test(name) && !/^(max|context)/.test(name)) return `${shown} ${SECRET_REASON}`;

  const nearest = nearestName(key, knownKeys, lastNameOf);
  const advice = nearest ? `The nearest is ${nearest}` : `The keys are ${[...valueSchemas.keys()].join(', ')}`;
  return `${shown} is not a known key. ${advice}`;
}

function lastNameOf(key: string): string {
  return key
    .slice(key.lastIndexOf('.') + 1)
    .toLowerCase()
    .replace(/[-_ ]/g, '');
}
