import type { RequestView } from '../../backend';

type Message = RequestView['messages'][number];

/** One step's request as plain text, with nothing left out that the model reads. */
export function requestText({ model, system, tools, messages }: RequestView): string {
  const sections = [
    section('Model', [model.provider, model.model, model.baseUrl].filter(Boolean).join(' ')),
    section('System', system),
    ...messages.flatMap(sectionsOf),
    ...tools.map((tool) => section(`Tool: ${tool.name}`, `${tool.description}\n${JSON.stringify(tool.inputSchema)}`)),
  ];
  return sections.join('\n');
}

function sectionsOf(message: Message): string[] {
  switch (message.role) {
    case 'user':
      return [section('User', message.text)];
    case 'tool':
      return [section(`${message.failed ? 'Failure' : 'Result'} of ${message.name}`, message.output)];
    case 'assistant':
      return message.parts.map((part) =>
        part.type === 'tool-call'
          ? section(`Assistant calls ${part.name}`, JSON.stringify(part.input, undefined, 2))
          : section(part.type === 'text' ? 'Assistant' : "Assistant's reasoning", part.text),
      );
  }
}

function section(heading: string, text: string): string {
  return `──── ${heading} ────\n${text}\n`;
}
