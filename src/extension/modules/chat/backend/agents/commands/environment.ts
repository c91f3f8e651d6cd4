import fs from 'node:fs';
import { apiKeyVariables } from '../providers/endpoint';

/** Set for everything that runs on a staged tree, so that Greenroom started from there can tell. */
const MARKER = 'GREENROOM_IN_STAGED_TREE';
/** What the editor sets for its own processes. Some of it lets a program drive the editor. */
const EDITOR_VARIABLE = /^(VSCODE_|ELECTRON_RUN_AS_NODE$)/;
/** Greenroom's own key, and what may hold the password of a shared store. */
const OWN_VARIABLE = /^(GREENROOM_API_KEY|GREENROOM_STORE|PGPASSWORD)$/;
/** A shorter key, such as the `ollama` that local servers take, may be part of `PATH` by chance. */
const DISTINCTIVE_KEY_LENGTH = 16;

/** Nobody is there to page, to edit a message or to type a password, and output is wanted as it comes. */
const UNATTENDED = {
  ...{ NO_COLOR: '1', PYTHONUNBUFFERED: '1', DEBIAN_FRONTEND: 'noninteractive', PIP_NO_INPUT: '1' },
  ...{ PAGER: 'cat', GIT_PAGER: 'cat', MANPAGER: 'cat', GH_PAGER: 'cat', AWS_PAGER: '' },
  ...{ EDITOR: 'true', VISUAL: 'true', GIT_EDITOR: 'true', GIT_SEQUENCE_EDITOR: 'true' },
  ...{
    GIT_TERMINAL_PROMPT: '0',
    GIT_ASKPASS: '',
    SUDO_ASKPASS: '',
    SSH_ASKPASS_REQUIRE: 'never',
    GCM_INTERACTIVE: 'never',
  },
};

/** What to add to the environment of a command that a person starts on a staged tree. */
export const stagedTreeMarker: Readonly<Record<string, string>> = { [MARKER]: '1' };

/** The environment of an agent's command: `env` without model keys under any name, and with nothing that would wait for input. */
export function commandEnvironment(env: NodeJS.ProcessEnv, apiKey?: string): NodeJS.ProcessEnv {
  const keys = [apiKey, ...apiKeyVariables.map((name) => env[name])];
  const holdsNoKey = ([, value = '']: [string, string?]): boolean => !keys.some((key) => key && holdsKey(value, key));
  return agentEnvironment(Object.fromEntries(Object.entries(env).filter(holdsNoKey)));
}

/** The environment of a hosted agent. It signs in as it does in a terminal, so only what is Greenroom's own is left out. */
export function agentEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const kept = Object.entries(env).filter(([name]) => !EDITOR_VARIABLE.test(name) && !OWN_VARIABLE.test(name));
  return { ...Object.fromEntries(kept), ...stagedTreeMarker, ...UNATTENDED };
}

/**
 * Takes the passwords of proxies out of a command's output. A command needs them to reach the network, but `env` or a
 * package manager's error would put them into the store and send them to the model.
 */
export class ProxyPasswordMask {
  /** Each as it stands in its address, from `:` to `@`, so that a password which is a common word garbles nothing. */
  private readonly passwords: string[];
  /** An end of the output that may yet turn out to be one. */
  private held = '';

  constructor(env: NodeJS.ProcessEnv) {
    this.passwords = Object.entries(env).flatMap(([name, address = '']) =>
      /_proxy$/i.test(name) ? (/:.+@/.exec(address.replace(/^\w+:\/\//, ''))?.[0] ?? []) : [],
    );
  }

  write(chunk: string): string {
    const text = this.passwords.reduce((rest, password) => rest.replaceAll(password, ':***@'), this.held + chunk);
    let cut = Math.max(0, text.length - Math.max(0, ...this.passwords.map(({ length }) => length)));
    while (cut < text.length && !this.passwords.some((password) => password.startsWith(text.slice(cut)))) cut++;
    this.held = text.slice(cut);
    return text.slice(0, cut);
  }

  end(): string {
    return this.held;
  }
}

/** Tells whether this process was started from a command on a staged tree. On Linux, unsetting the marker does not hide that. */
export function isInStagedTree(): boolean {
  return process.env[MARKER] !== undefined || (process.platform === 'linux' && isMarked(process.ppid));
}

function holdsKey(value: string, key: string): boolean {
  return key.length < DISTINCTIVE_KEY_LENGTH ? value === key : value.includes(key);
}

function isMarked(pid: number): boolean {
  try {
    if (`\0${fs.readFileSync(`/proc/${pid}/environ`, 'latin1')}`.includes(`\0${MARKER}=`)) return true;
    return isMarked(Number(/^PPid:\s*(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/status`, 'latin1'))?.[1]));
  } catch {
    // The chain ends at the first process, or at one of another user's.
    return false;
  }
}
