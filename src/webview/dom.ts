import { visiblePieces } from '../shared/visible';

/** Makes an element. Strings among its children become text, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Readonly<Record<string, string>> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** A codicon, which screen readers skip. */
export function icon(name: string): HTMLElement {
  const made = element('span', { 'aria-hidden': 'true' });
  setIcon(made, name);
  return made;
}

/** Changes which codicon an icon shows. `loading` spins. */
export function setIcon(target: HTMLElement, name: string): void {
  target.className = `codicon codicon-${name}${name === 'loading' ? ' codicon-modifier-spin' : ''}`;
}

/** A button that shows its children. */
export function button(
  className: string,
  onClick: (event: MouseEvent) => void,
  ...children: (Node | string)[]
): HTMLButtonElement {
  const made = element('button', { type: 'button', class: className }, ...children);
  made.addEventListener('click', onClick);
  return made;
}

/** A button that shows only a codicon, with `label` as its name and tooltip. */
export function iconButton(name: string, label: string, onClick: () => void): HTMLButtonElement {
  const made = button('icon-button', onClick, icon(name));
  made.title = made.ariaLabel = label;
  return made;
}

/** Sets an element's text, without disturbing a selection in what stays. */
export function setText(target: Element, text: string): void {
  patchChildren(target, [document.createTextNode(text)]);
}

/** Makes `parent`'s children equal to `wanted`, keeping the nodes that match, so that selection and focus survive. */
export function patchChildren(parent: Element, wanted: readonly Node[]): void {
  const current = [...parent.childNodes];
  for (const extra of current.slice(wanted.length)) extra.remove();
  for (const [index, node] of wanted.entries()) {
    const old = current[index];
    if (old) patch(old, node);
    else parent.append(node);
  }
}

function patch(old: ChildNode, wanted: Node): void {
  if (old.isEqualNode(wanted)) return;
  if (old instanceof Text && wanted instanceof Text && wanted.data.startsWith(old.data.trimEnd())) {
    // A code block always ends in a line break, so its text grows just before its end.
    const kept = old.data.trimEnd().length;
    old.replaceData(kept, old.length - kept, wanted.data.slice(kept));
  } else if (old instanceof Element && old.cloneNode().isEqualNode(wanted.cloneNode())) {
    patchChildren(old, [...wanted.childNodes]);
  } else {
    old.replaceWith(wanted);
  }
}

/** A command line with every character visible, in the order in which the shell reads them. */
export function commandLine(command: string): HTMLElement {
  const pieces = visiblePieces(command).map(({ text, isMark }) => (isMark ? element('mark', {}, text) : text));
  return element('bdo', { class: 'command-line', dir: 'ltr' }, ...pieces);
}

/** Calls `listener` with each message of the extension. The listener names their type, from its page's protocol. */
export function listen(listener: (message: never) => void): void {
  window.addEventListener('message', (event) => {
    if (event.origin === window.origin) listener(event.data as never);
  });
}
