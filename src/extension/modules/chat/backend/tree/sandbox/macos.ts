import { dirname, join } from 'node:path';
import { knownSecretsIn, type Confinement, type Sandbox } from './sandbox';

/** Searching the home folder would have macOS ask the user for each protected part of it, so patterns stand in. */
const SECRET_PATTERNS = ['.env', '.env.local', '.envrc', 'id_rsa', 'id_ecdsa', 'id_ed25519'];
const DEVICES = ['/dev/stdout', '/dev/stderr', '/dev/null', '/dev/tty', '/dev/dtracehelper'];

/** A sandbox made with `sandbox-exec`. macOS has no private loopback, so its commands can reach the user's local servers. */
export class MacosSandbox implements Sandbox {
  async confine(argv: readonly string[], { tree, temp, home, hidden }: Confinement): Promise<string[]> {
    const { wrapCommandWithSandboxMacOS } =
      await import('@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js');
    const wrapped = wrapCommandWithSandboxMacOS({
      // The library names a temporary folder of its own.
      command: ['exec', 'env', `TMPDIR=${temp}`, ...argv].map(quoted).join(' '),
      commandId: 'greenroom',
      needsNetworkRestriction: true,
      allowLocalBinding: true,
      allowUnixSockets: [tree, temp],
      allowPty: true,
      readConfig: {
        denyOnly: [...hidden, ...knownSecretsIn(home), ...SECRET_PATTERNS.map((name) => join(home, '**', name))],
        allowWithinDeny: [tree, join(dirname(tree), 'python')],
      },
      writeConfig: { allowOnly: [tree, temp, ...DEVICES], denyWithinAllow: [] },
      binShell: '/bin/sh',
    });
    return ['/bin/sh', '-c', wrapped];
  }

  /** Each command's processes have ended with it. */
  close(): Promise<void> {
    return Promise.resolve();
  }
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
