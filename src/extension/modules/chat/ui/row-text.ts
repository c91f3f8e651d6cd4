/* Text from a user or a model, as the editor's lists, notifications and prompts can safely show it. */

const mostCharactersInRow = 500;

/**
 * Keeps `text` from being read as markup. Notifications and prompts turn `[label](command:…)` into a link that runs the
 * command, lists turn `$(name)` into an icon, and a model chooses file names. A zero-width space breaks both.
 */
export function literal(text: string): string {
  return text.replace(/([\]$])\(/g, '$1\u200b(');
}

/** The start of any text as a row of a list: literal, and on one line. */
export function oneLine(text: string): string {
  return literal(text.slice(0, mostCharactersInRow).replace(/\s+/g, ' ').trim());
}
