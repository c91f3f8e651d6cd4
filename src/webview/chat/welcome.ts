import type { Availability } from '../../extension/modules/chat/ui/chat/protocol';
import { button, element, icon } from '../dom';
import { act } from './host';

/** What the page says in place of a conversation. */
export function welcome(availability: Availability, hasModel: boolean): HTMLElement[] {
  switch (availability.kind) {
    case 'opening':
      return [icon('loading'), element('p', {}, 'Opening this folder’s sessions…')];
    case 'no-folder':
      return [
        ...welcomeMessage(
          'folder-opened',
          'Open a folder',
          'The agent works on a folder, and its sessions are kept for it.',
        ),
        button('primary', act('open-folder'), 'Open Folder'),
      ];
    case 'unavailable':
      return [
        ...welcomeMessage('error', 'Can’t open the history', availability.reason),
        button('primary', act('check-store'), 'Check Store'),
        button('secondary', act('choose-store'), 'Choose Store'),
      ];
    case 'untrusted':
      return welcomeMessage('shield', 'History only', 'Choose a session to read it.');
    case 'ready':
      return [
        ...welcomeMessage(
          'comment-discussion',
          'What should change?',
          'The agent’s edits are staged. Your files stay as they are until you review and flush them.',
        ),
        ...(hasModel ? [] : [button('primary', act('choose-model'), 'Choose Model')]),
        button('secondary', act('try-demo'), 'Try the Demo'),
        button('link', act('getting-started'), 'Getting Started'),
      ];
  }
}

function welcomeMessage(codicon: string, title: string, text: string): HTMLElement[] {
  return [icon(codicon), element('h2', {}, title), element('p', { class: 'plain-text' }, text)];
}
