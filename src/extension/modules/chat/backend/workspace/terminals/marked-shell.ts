import fs from 'node:fs';
import os from 'node:os';
import { basename, join } from 'node:path';

const MARK = '(staged) ';

/**
 * How to start the user's `shell` with their own start-up files, and with a mark in front of their prompt, so that it is
 * never taken for one on the real files. What that needs is written to `folder`. An unknown shell gets the usual variables.
 */
export function markedShell(shell: string, folder: string): { argv: string[]; env: Record<string, string> } {
  const write = (name: string, text: string): string => {
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  switch (
    basename(shell)
      .toLowerCase()
      .replace(/\.exe$/, '')
  ) {
    case 'bash': {
      const mark = `[[ $PS1 == *'${MARK}'* ]] || PS1='${MARK}'$PS1`;
      const script = `[ -f ~/.bashrc ] && . ~/.bashrc\n__greenroom_mark() { ${mark}; }\nPROMPT_COMMAND+=$'\\n__greenroom_mark'\n`;
      return { argv: [shell, '--rcfile', write('bashrc', script)], env: {} };
    }
    case 'zsh': {
      const own = (name: string): string =>
        `ZDOTDIR=$GREENROOM_ZDOTDIR\n[[ -f $ZDOTDIR/${name} ]] && . $ZDOTDIR/${name}\n`;
      write(
        '.zshenv',
        `__greenroom_folder=$ZDOTDIR\n${own('.zshenv')}GREENROOM_ZDOTDIR=$ZDOTDIR\nZDOTDIR=$__greenroom_folder\n`,
      );
      write(
        '.zshrc',
        `${own('.zshrc')}__greenroom_mark() { [[ $PS1 == *'${MARK}'* ]] || PS1='${MARK}'$PS1 }\nprecmd_functions+=(__greenroom_mark)\n`,
      );
      return { argv: [shell], env: { ZDOTDIR: folder, GREENROOM_ZDOTDIR: process.env.ZDOTDIR ?? os.homedir() } };
    }
    case 'fish':
      return {
        argv: [
          shell,
          '-C',
          `functions -c fish_prompt __own_prompt; function fish_prompt; echo -n '${MARK}'; __own_prompt; end`,
        ],
        env: {},
      };
    case 'pwsh':
    case 'powershell':
      return {
        argv: [
          shell,
          '-NoExit',
          '-Command',
          `$global:OwnPrompt = $function:prompt; function global:prompt { '${MARK}' + (& $OwnPrompt) }`,
        ],
        env: {},
      };
    default:
      return { argv: [shell], env: { PS1: `${MARK}$ `, PROMPT: `${MARK}$P$G` } };
  }
}
