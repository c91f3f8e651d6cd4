import { ensurePrograms } from '../../../scripts/debian-packages.mjs';
import { platformPackage } from '../../../scripts/platform-packages.mjs';
import { findOnPath } from '../../../scripts/programs.mjs';
import { condaPrefix } from '../../../scripts/services/find-services.mjs';

/** Makes the one library that Wine 8 lacks. */
export const linker = 'x86_64-w64-mingw32-ld';

/** Installs Wine and the programs that run under it, and says what is still missing. */
export async function installWine() {
  if (process.platform !== 'linux' || process.arch !== 'x64') return 'It needs Linux on x64.';
  if (!findOnPath('micromamba')) return "It needs micromamba, which fetches Windows' Node, PowerShell and Bash.";
  const missing = await ensurePrograms({ wine: 'wine', [linker]: 'binutils-mingw-w64-x86-64', git: 'git' });
  if (!missing) await windowsPrograms();
  return missing;
}

/** The folders of Windows' own builds, which are fetched into the tool cache on first use. */
export async function windowsPrograms() {
  const fromConda = (name, version, ...options) =>
    condaPrefix(`win-64-${name}-${version}`, ['--platform', 'win-64', ...options, `${name}=${version}`]);
  return {
    node: await fromConda('nodejs', '22', '--no-deps'),
    powershell: await fromConda('powershell', '7.5', '--no-deps'),
    // Git for Windows ships this Bash, MSYS2's.
    bash: await fromConda('m2-bash', '5.2'),
    esbuild: await platformPackage('@esbuild/win32-x64'),
    ripgrep: await platformPackage('@vscode/ripgrep-win32-x64'),
  };
}
