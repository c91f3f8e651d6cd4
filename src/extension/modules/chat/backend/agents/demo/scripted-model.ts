import { setTimeout as sleep } from 'node:timers/promises';
import type { ResponsePart } from '../../model/message';
import type { ModelChoice } from '../../model/model-choice';
import type { Model } from '../providers/model';
import { untilAborted } from '../providers/until-aborted';
import { nextScene } from './script';

/** The choice that plays the demo. */
export const demoModel: ModelChoice = { provider: 'demo', model: 'scripted-demo' };

/** The demo's model, which streams its script word by word. It works in the root of that name. */
export function createDemoModel(root = '', msPerWord = 45): Model {
  return {
    choice: demoModel,
    ask: (request, control) =>
      untilAborted(control.signal, async () => {
        const { text, calls } = nextScene(request.messages, root);
        for (const word of text.split(/(?<= )/)) {
          await sleep(msPerWord, undefined, { signal: control.signal });
          control.onDelta('text', word);
        }
        const parts: ResponsePart[] = [
          { type: 'text', text },
          ...calls.map((call, index) => ({
            type: 'tool-call' as const,
            id: `demo_${request.messages.length}_${index}`,
            ...call,
          })),
        ];
        return { parts, usage: { inputTokens: 0, outputTokens: 0 }, finish: 'done' };
      }),
  };
}
