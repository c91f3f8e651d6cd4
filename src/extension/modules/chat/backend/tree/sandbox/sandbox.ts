import type { Mounts } from './bubblewrap';

/** What a confined program may write, and what it must not see. */
export interface Confinement {
  /** The tree, where it is shown at the real paths. */
  readonly mounts: Mounts;
  /** The folder of the tree's copies, and the temporary folder. */
  readonly tree: string;
  readonly temp: string;
  readonly home: string;
  /** Folders that it has to be able to read, wherever they lie. */
  readonly needed: readonly string[];
  /** Greenroom's own data, and the workspace's secrets where no mount covers them. */
  readonly hidden: readonly string[];
}

/** Confines the commands of one run, which share its network and can see each other's processes. */
export interface Sandbox {
  /** The command that runs `argv` in the sandbox. */
  confine(argv: readonly string[], confinement: Confinement): Promise<string[]>;
  /** Ends whatever still runs in it. */
  close(): Promise<void>;
}

const SYMPTOMS: readonly (readonly [RegExp, string])[] = [
  [
    /ENETUNREACH|EAI_AGAIN|ENOTFOUND|[Nn]etwork is unreachable|([Cc]ould not|[Cc]ouldn't|[Uu]nable to|[Ff]ailed to) (resolve (host|address|')|lookup address)|failure in name resolution|Name or service not known|nodename nor servname|dial tcp/,
    'it has no network',
  ],
  [
    /EROFS|[Rr]ead-only file system|Operation not permitted|no new privileges/,
    'it can write only the workspace and $TMPDIR',
  ],
  [
    /ECONNREFUSED|[Cc]onnection refused|([Cc]ouldn't|[Cc]ould not|[Cc]annot|[Ff]ailed to) connect to|\.sock\b/,
    "it reaches only servers that were started in it, and none of the user's",
  ],
  [/\.env\b|\.ssh\b|\b[A-Z_]*(API_KEY|TOKEN|SECRET|PASSWORD)\b|PEM routines/, 'it hides likely secrets'],
];

/** What to tell the model of a failed command's `output`, if the sandbox is likely to be the cause. */
export function sandboxHint(output: string): string | undefined {
  const cause = SYMPTOMS.find(([symptom]) => symptom.test(output))?.[1];
  return (
    cause &&
    `The sandbox may be the cause: ${cause}. If the command needs more, run it with outside_sandbox, which the user has to approve.`
  );
}
