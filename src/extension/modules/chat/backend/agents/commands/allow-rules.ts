/** One word that every shell takes literally: plain characters, or a quoted run of those and spaces. */
const PLAIN = String.raw`[\w@+=:,./-]`;
const LITERAL_WORD = `(?:${PLAIN}|"(?:${PLAIN}| )*"|'(?:${PLAIN}| )*')+`;
const LITERAL_ARGUMENTS = new RegExp(`^(?: +${LITERAL_WORD})* *$`);

/**
 * Tells whether a rule from the user's settings allows a command. A rule is a whole command line, or ends in ` *` to
 * allow any further arguments. Those must be literal words, so no `;`, `&&`, pipe, redirection, substitution, glob or
 * line break gets past a rule, whichever shell reads it.
 */
export function ruleAllows(rule: string, command: string): boolean {
  if (!rule.endsWith(' *')) return rule.trim() === command.trim();
  const prefix = rule.slice(0, -' *'.length).trim();
  const line = command.trim();
  return prefix !== '' && line.startsWith(prefix) && LITERAL_ARGUMENTS.test(line.slice(prefix.length));
}
