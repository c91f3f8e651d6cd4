import fs from 'node:fs';
import { join } from 'node:path';
import { hasSecretName } from '../../vfs/secrets';
import { textOf, unlessInaccessible } from '../folders';
import { holdsCredentials } from '../git-copy';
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
    'it can write only the workspace and $TMPDIR. For a tool that keeps temporary files in the home folder, put HOME=$TMPDIR before the command',
  ],
  [
    /ECONNREFUSED|[Cc]onnection refused|([Cc]ouldn't|[Cc]ould not|[Cc]annot|[Ff]ailed to) connect to|\.sock\b/,
    "it reaches only servers that were started in it, and none of the user's",
  ],
  [/\.env\b|\.ssh\b|\b[A-Z_]*(API_KEY|TOKEN|SECRET|PASSWORD)\b|PEM routines/, 'it hides likely secrets'],
];

/** A denied write as a program reports it. Source code that only names the error has no path beside it. */
const REPORTED_WRITE = /read-only file system(, \w+|:) ['"]?\/|\/\S*: read-only file system$/im;

/** What to tell the model of a command's `output`, if the sandbox is likely to have made it fail. */
export function sandboxHint(output: string, succeeded: boolean): string | undefined {
  // Models pipe a command into `tail`, which hides its exit code.
  if (succeeded && !REPORTED_WRITE.test(output)) return undefined;
  const cause = SYMPTOMS.find(([symptom]) => symptom.test(output))?.[1];
  return (
    cause &&
    `The sandbox may be the cause: ${cause}. If the command needs more, run it with outside_sandbox, which the user has to approve.`
  );
}

/* What a sandbox hides outside the workspace: likely secrets in the home folder and in the environment. */

/** Keys, logins and the histories and start-up files of shells, which often hold one. */
const IN_HOME = `
  .ssh .gnupg .aws .azure .kube .docker .oci .password-store .pki .vault-token .netrc .npmrc .yarnrc .yarnrc.yml .pypirc
  .pgpass .my.cnf .git-credentials .s3cfg .boto .Xauthority .terraformrc .terraform.d/credentials.tfrc.json
  .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties .composer/auth.json
  .claude .claude.json .codex .gemini .continue .cursor .mozilla .thunderbird .vscode-server/data
  .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .bash_history .zsh_history .python_history .node_repl_history
  .psql_history .mysql_history .config/fish .local/share/fish
  .config/gh .config/glab-cli .config/hub .config/gcloud .config/github-copilot .config/rclone .config/op .config/doctl
  .config/sops .config/containers .config/pip .config/opencode .config/code-server .config/Code .config/VSCodium
  .config/Cursor .config/google-chrome .config/chromium .config/BraveSoftware .config/microsoft-edge .config/Slack
  .local/share/keyrings .local/share/kwalletd .local/share/opencode .local/share/code-server snap .var
  Library/Keychains Library/Cookies Library/Mail Library/Messages Library/Safari
`
  .trim()
  .split(/\s+/)
  .concat(['Code', 'Google', 'Firefox', 'Slack'].map((name) => `Library/Application Support/${name}`));

const LOGIN_NAME = /^\.?(.*[._-])?(credentials?|tokens?|secrets?|auth)(\.(json|ya?ml|toml|ini|txt|db))?$/i;
const SECRET_VARIABLE =
  /TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY|(^|_)(KEYS?|AUTH|PASS|PAT|DSN|COOKIE|WEBHOOK)(_|$)|._PWD$/i;
const SECRET_VALUE =
  /:\/\/[^/@\s]*:[^/@\s]+@|PRIVATE KEY-----|\b(sk-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AKIA)[\w-]{16}/;
/** These name what a sandbox cannot reach. A proxy would also swallow requests to its own loopback. */
const UNREACHABLE_VARIABLE = /_PROXY$|^(DISPLAY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR)$/i;
/** The search of the home folder goes this deep, and into no more than this many folders. */
const SEARCH = { depth: 3, folders: 1500 };
const UNSEARCHED = /^(node_modules|\.git|\.cache|\.npm|\.rustup|registry|pkgs)$/;

/** `env` without what is likely to be a secret. */
export function withoutSecrets(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const isHidden = (name: string, value = ''): boolean =>
    // Git counts these, and fails if one is missing.
    !name.startsWith('GIT_CONFIG_KEY_') &&
    (SECRET_VARIABLE.test(name) || UNREACHABLE_VARIABLE.test(name) || SECRET_VALUE.test(value));
  const kept = Object.entries(env).map(([name, value]) => {
    if (name.startsWith('GIT_CONFIG_VALUE_') && (isHidden(name, value) || /authorization/i.test(value ?? '')))
      return [name, ''];
    return isHidden(name, value) ? [] : [name, value];
  });
  return Object.fromEntries(kept.filter((entry) => entry.length > 0)) as NodeJS.ProcessEnv;
}

/** The places in `home` where programs are known to keep secrets. They need not exist. */
export function knownSecretsIn(home: string): string[] {
  const configs = ['.gitconfig', '.config/git/config'].filter((name) => holdsCredentials(textOf(join(home, name))));
  return [...IN_HOME, ...configs].map((name) => join(home, name));
}

/** The sockets and the files with a secret's name that lie near the top of `home`, as other projects' `.env` do. */
export function searchForSecrets(home: string): string[] {
  const found: string[] = [];
  const known = new Set(knownSecretsIn(home));
  const waiting = [{ folder: home, depth: 0 }];
  for (const { folder, depth } of waiting) {
    for (const entry of unlessInaccessible(() => fs.readdirSync(folder, { withFileTypes: true })) ?? []) {
      const file = join(folder, entry.name);
      if (known.has(file)) continue;
      if (!entry.isDirectory()) {
        if (entry.isSocket() || hasSecretName(entry.name) || LOGIN_NAME.test(entry.name)) found.push(file);
      } else if (depth < SEARCH.depth && waiting.length < SEARCH.folders && !UNSEARCHED.test(entry.name)) {
        waiting.push({ folder: file, depth: depth + 1 });
      }
    }
  }
  return found;
}
