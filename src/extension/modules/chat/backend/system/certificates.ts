/* The certificate authorities that a server's certificate is checked against. */
import { readFile } from 'node:fs/promises';
import tls from 'node:tls';

/** The variables that name a file of further authorities. */
export const certificateVariables = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE'] as const;

/** Where Debian, Red Hat, SUSE and Alpine keep the system's. */
const linuxBundles = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** Node has this from 22.15 on, and so has every supported VS Code. */
const { getCACertificates } = tls as { getCACertificates?: (store: 'default' | 'system') => string[] };

/** Node's own authorities, those of the variables' files, and if asked the operating system's. */
export async function trustedAuthorities(withSystem: boolean): Promise<tls.SecureContext> {
  const named = await Promise.all(certificateVariables.map((name) => certificatesIn(process.env[name])));
  const system = withSystem ? await systemCertificates() : [];
  const all = [...(getCACertificates?.('default') ?? tls.rootCertificates), ...named.flat(), ...system];
  // Most of the system's are Node's too, and each takes time to parse.
  const distinct = new Map(all.map((certificate) => [certificate.replace(/\s/g, ''), certificate]));
  return tls.createSecureContext({ ca: [...distinct.values()] });
}

/** The first variable that is set but gives no certificate. Like Node, Greenroom goes on without it. */
export async function uselessCertificateVariable(): Promise<string | undefined> {
  for (const name of certificateVariables) {
    if (process.env[name] && (await certificatesIn(process.env[name])).length === 0) return name;
  }
  return undefined;
}

async function systemCertificates(): Promise<string[]> {
  if (process.platform !== 'linux') return getCACertificates?.('system') ?? [];
  // Node looks only where its OpenSSL was built to look, which is not where every distribution keeps them.
  for (const bundle of linuxBundles) {
    const certificates = await certificatesIn(bundle);
    if (certificates.length > 0) return certificates;
  }
  return [];
}

async function certificatesIn(file: string | undefined): Promise<string[]> {
  const text = file ? await readFile(file, 'utf8').catch(() => '') : '';
  return text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
}
