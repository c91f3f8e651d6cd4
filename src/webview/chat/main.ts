import '@vscode/codicons/dist/codicon.css';
import './styles/controls.css';
import './styles/layout.css';
import './styles/rows.css';
import './styles/markdown.css';
import './styles/footer.css';
import './styles/commands.css';
import './styles/slash-menu.css';
import { Chat } from './chat';
import { listen, post } from './host';

const chat = new Chat(document.body);
listen((message) => chat.receive(message));
post({ type: 'ready' });
