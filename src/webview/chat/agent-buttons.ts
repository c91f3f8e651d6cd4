import type { HostedView, SessionView } from '../../extension/modules/chat/backend/workspace/views';
import { button, element, icon, setText } from '../dom';
import { act } from './host';

/** In the message box's toolbar: which agent works, and then its mode, or for Greenroom's own its model. */
export class AgentButtons {
  private readonly agentName = element('span', { class: 'label' });
  private readonly modeName = element('span', { class: 'label' });
  private readonly modelName = element('span', { class: 'label' });
  private readonly agent = button('choice agent', act('choose-agent'), icon('hubot'), this.agentName);
  private readonly mode = button('choice', act('choose-mode'), this.modeName, icon('chevron-down'));
  private readonly model = button('choice', act('choose-model'), this.modelName, icon('chevron-down'));
  readonly element = element('div', { class: 'agent-buttons' }, this.agent, this.mode, this.model);

  update(view: SessionView | undefined, hosted: HostedView | undefined, modelLabel: string | undefined): void {
    // A sidebar has no room for Greenroom's name beside a model's.
    this.agentName.hidden = !hosted;
    setText(this.agentName, hosted?.title ?? '');
    describe(this.agent, `Agent: ${hosted?.title ?? 'Greenroom'}. Choose another`);
    // A task keeps the agent that it was given.
    this.agent.disabled = view?.agent !== undefined;

    const mode = hosted?.modes.find(({ id }) => id === hosted.mode)?.name;
    this.mode.hidden = !hosted?.modes.length;
    setText(this.modeName, mode ?? 'Mode');
    describe(this.mode, mode === undefined ? 'Choose a mode' : `Mode: ${mode}. Choose another`);

    this.model.hidden = hosted !== undefined;
    setText(this.modelName, modelLabel ?? 'Choose a model');
    describe(this.model, modelLabel ? `Model: ${modelLabel}. Choose another` : 'Choose a model');
  }
}

function describe(control: HTMLElement, text: string): void {
  control.title = control.ariaLabel = text;
}
