/*
 * A rule is a whole command line, or ends in ` *` to allow any further arguments. Those must be literal words, so no
 * `;`, redirection, substitution, glob or line break gets past a rule, whichever shell reads it.
 */

/** One word that every shell takes literally: plain characters, or a quoted run of those and spaces. */
const PLAIN = String.raw`[\w@+=:,./-]`;
const LITERAL_WORD = `(?:${PLAIN}|"(?:${PLAIN}| )*"|'(?:${PLAIN}| )*')+`;
const LITERAL_ARGUMENTS = new RegExp(`^(?: +${LITERAL_WORD})* *$`);
const CHANGE_OF_FOLDER = new RegExp(`^cd +(${LITERAL_WORD}) *&& *`);
const JOINED_STREAMS = / +2>&1$/;
/** With any arguments these run, or remove, anything at all, so a rule for them is never offered. */
const DOES_ANYTHING =
  /^(.*\/)?((ba|z|da|k|fi|pw)?sh|cmd|powershell|node|deno|bun|python[\d.]*|perl|ruby|php|npx|bunx|uvx|env|sudo|doas|xargs|eval|exec|time|timeout|nohup|nice|find|awk|sed|ssh|rm|dd|wsl|call|start|del|erase|rd|rmdir|ri|iex|icm|saps|invoke-\w+|start-\w+|remove-item)(\.exe|\.cmd)?$|=/i;
/** After these, it is the next word that says what is run. */
const RUNNERS = ['run', 'exec', 'dlx', 'compose', '-m'];

/** Tells whether rules allow a command: as a whole, or each command of a pipeline, after any `cd` inside the workspace. */
export function rulesAllow(rules: readonly string[], command: string): boolean {
  const allows = (line: string): boolean => rules.some((rule) => ruleAllows(rule, line));
  const rest = withoutCd(command);
  return allows(command) || allows(rest) || (pipelineOf(rest)?.every(allows) ?? false);
}

/** The rules that would allow a command with any further arguments; none if there is no safe way to say that. */
export function rulesFor(command: string): string[] {
  const prefixes = pipelineOf(withoutCd(command))?.map(prefixOf) ?? [];
  const rules = [...new Set(prefixes.map((prefix) => `${prefix ?? ''} *`))];
  return !prefixes.includes(undefined) && rulesAllow(rules, command) ? rules : [];
}

function ruleAllows(rule: string, command: string): boolean {
  if (!rule.endsWith(' *')) return rule.trim() === command.trim();
  const prefix = rule.slice(0, -' *'.length).trim();
  const line = command.trim();
  return prefix !== '' && line.startsWith(prefix) && LITERAL_ARGUMENTS.test(line.slice(prefix.length));
}

function withoutCd(command: string): string {
  const [change = '', word = ''] = CHANGE_OF_FOLDER.exec(command.trim()) ?? [];
  const folder = word.replace(/["']/g, '');
  const staysInside = folder !== '' && !/^[/-]|:/.test(folder) && !folder.split('/').includes('..');
  return staysInside ? withoutCd(command.trim().slice(change.length)) : command.trim();
}

/** Undefined unless each command is literal words, since only then is every `|` a pipe. */
function pipelineOf(line: string): string[] | undefined {
  const commands = line.split('|').map((command) => command.trim().replace(JOINED_STREAMS, ''));
  return commands.every((command) => command !== '' && LITERAL_ARGUMENTS.test(` ${command}`)) ? commands : undefined;
}

/** The program, with its subcommand if it has one. */
function prefixOf(command: string): string | undefined {
  const [program = '', second = '', third = ''] = command.split(/ +/);
  const isName = (word: string): boolean => /^[a-z][\w:-]*$/i.test(word);
  if (RUNNERS.includes(second))
    return isName(third) && !program.includes('=') ? `${program} ${second} ${third}` : undefined;
  if (DOES_ANYTHING.test(program)) return undefined;
  return isName(second) ? `${program} ${second}` : program;
}
