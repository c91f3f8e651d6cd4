import '@vscode/codicons/dist/codicon.css';
import '../controls.css';
import './transcript.css';
import './highlight.css';
import './footer.css';
import './plan.css';
import './images.css';
import type { HostMessage } from '../../extension/modules/chat/ui/chat/protocol';
import { listen } from '../dom';
import { Chat } from './chat';
import { post } from './host';

const chat = new Chat(document.body);
listen((message: HostMessage) => chat.receive(message));
post({ type: 'ready' });
