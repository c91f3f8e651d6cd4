import '@vscode/codicons/dist/codicon.css';
import '../controls.css';
import './styles/layout.css';
import './styles/rows.css';
import './styles/markdown.css';
import './styles/footer.css';
import './styles/commands.css';
import './styles/slash-menu.css';
import './styles/small-view.css';
import type { HostMessage } from '../../extension/modules/chat/ui/chat/protocol';
import { listen } from '../listen';
import { Chat } from './chat';
import { post } from './host';

const chat = new Chat(document.body);
listen((message: HostMessage) => chat.receive(message));
post({ type: 'ready' });
