import '@vscode/codicons/dist/codicon.css';
import '../controls.css';
import './monitor.css';
import './timeline.css';
import type { HostMessage } from '../../extension/modules/chat/ui/tasks/protocol';
import { listen } from '../dom';
import { post } from './host';
import { Monitor } from './monitor';

const monitor = new Monitor(document.body);
listen((message: HostMessage) => monitor.receive(message));
post({ type: 'ready' });
