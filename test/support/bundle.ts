import { makeFolder } from './folders';

/**
 * Bundles a script that a test starts many times, because a bundle loads a second sooner than the source does. Start it
 * with an empty `execArgv`.
 */
export async function bundle(script: string): Promise<string> {
  const { buildScript } = await import('../../esbuild.mjs');
  return buildScript(makeFolder(), script);
}
