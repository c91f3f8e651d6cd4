/* Which of the user's files are likely to hold a secret, and which of those they have allowed. */
import { isAbsolute } from 'node:path';
import { nameOf, type Roots } from './paths';

const SECRET_NAME = new RegExp(
  `^(${[
    String.raw`\.env([._-].*)?|.*\.env|\.envrc|\.flaskenv|\.dev\.vars(\..*)?|\.secrets?(\.(local|toml|ya?ml|json))?`,
    String.raw`[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.my\.cnf|\.git-credentials|\.htpasswd|\.s3cfg|\.vault-token|\.terraformrc`,
    String.raw`.*\.tfvars(\.json)?|.*\.tfstate|kubeconfig|local\.settings\.json|secrets?\.(toml|ya?ml|json)`,
    String.raw`credentials\.(json|toml)|client_secret.*\.json|service[-_]?account.*\.json`,
    String.raw`id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$).*|.*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx)`,
  ].join('|')})$`,
  'i',
);
const SECRET_PATH = /(^|\/)(\.aws\/credentials|\.docker\/config\.json|\.kube\/config|\.git\/config)$/i;
const TEMPLATE_NAME = /[._-](example|sample|template|dist)(\.|$)/i;
/** What editors, merges and file managers make of a name when they keep a copy. The group is the original. */
const COPY_NAMES = [
  /^(.+?)(~|\.~\d+~|[._-](bak|backup|old|orig|save|tmp|copy)\d*|\.\d+|( -)? copy( \d+)?| \(\d+\))$/i,
  /^#(.+)#$/,
  /^(.+)\.sw[a-p]$/,
  /^\.(.+)\.sw[a-p]$/,
];
/** The armour line followed by key material, so that code which merely mentions the line is no secret. */
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn])+([\w-]+: .*\s+)*[A-Za-z0-9+/]{16}/;

/** How far into a file a private key is looked for. */
const KEY_SEARCH_BYTES = 8192;

/** The likely secrets that the user has opened to the agent: all, none, or some by workspace path or absolute name. */
export type SecretAccess = boolean | readonly string[];

/** Tells whether a file's name suggests that it holds a secret, or a copy of one. */
export function hasSecretName(path: string): boolean {
  const name = nameOf(path);
  if (TEMPLATE_NAME.test(name)) return false;
  if (SECRET_PATH.test(path) || SECRET_NAME.test(name)) return true;
  const originals = COPY_NAMES.flatMap((pattern) => pattern.exec(name)?.[1] ?? []);
  return originals.some((original) => hasSecretName(path.slice(0, -name.length) + original));
}

/** Tells whether a file starts with, or soon comes to, a private key. */
export function holdsPrivateKey(bytes: Uint8Array): boolean {
  return PRIVATE_KEY.test(Buffer.from(bytes.subarray(0, KEY_SEARCH_BYTES)).toString('latin1'));
}

/** Tells whether the user has opened the file at a workspace path to the agent. */
export function isAllowed(access: SecretAccess, roots: Roots, path: string | undefined): boolean {
  if (typeof access === 'boolean') return access;
  const pathOf = (given: string): string | undefined =>
    isAbsolute(given) ? roots.pathOfAnyName(given) : given.replace(/^\.\//, '');
  return path !== undefined && access.some((given) => pathOf(given) === path);
}
