/** What the scripted model does with one request. */
export interface Step {
  text?: string;
  reasoning?: string;
  /**
   * `args` is sent as JSON, or as it is when it is a string, so that it can be malformed. Only Responses has custom tools,
   * which take any text.
   */
  calls?: { tool: string; args: unknown; id?: string; isCustom?: true }[];
  /** By default, a token for every four characters. */
  usage?: { inputTokens: number; outputTokens: number };
  finish?: 'length' | 'filtered';
  /** Streams the reasoning and the text, then waits for this before the rest. */
  hold?: Promise<unknown>;
  /** Streams the reasoning and the text, then drops the connection. */
  cut?: true;
  error?: { status: number; message: string; code?: string; headers?: Record<string, string> };
  /** The exact reply, for a server that bends the format. */
  raw?: { body: string; status?: number; headers?: Record<string, string> };
}

/** A message of a request, the same for every protocol. */
export interface SeenMessage {
  role: 'user' | 'assistant' | 'tool';
  text: string;
  reasoning?: string;
  calls?: { id: string; tool: string; args: unknown }[];
  callId?: string;
}

/** What a request says, the same for every protocol. */
export interface Conversation {
  system: string;
  messages: SeenMessage[];
  tools: string[];
}

/** A step with its defaults filled in. */
export interface Reply extends Pick<Step, 'text' | 'reasoning' | 'finish'> {
  id: string;
  model: string;
  calls: { id: string; tool: string; json: string; isCustom?: true }[];
  usage: NonNullable<Step['usage']>;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- Tests look anywhere in the JSON of four protocols.
export type Json = any;

/** One wire format. */
export interface Protocol {
  name: 'chat' | 'responses' | 'anthropic' | 'gemini';
  /** Throws where the real server would answer 400. */
  read(body: Json): Conversation;
  /** The server-sent events up to the end of the text, and the rest. */
  stream(reply: Reply): { head: string[]; tail: string[] };
  errorBody(error: NonNullable<Step['error']>): object;
}

/** One server-sent event, named after its `type` if it has one. */
export function event(data: Json) {
  return `${data.type ? `event: ${data.type}\n` : ''}data: ${JSON.stringify(data)}\n\n`;
}

/** `text` in a few deltas. */
export function pieces(text = '') {
  const size = Math.max(12, Math.ceil(text.length / 20));
  return text.match(new RegExp(`.{1,${size}}`, 'gsu')) ?? [];
}

/** The text of content that is a string or a list of blocks. */
export function textOf(content: Json): string {
  return Array.isArray(content) ? content.map((block) => block.text ?? '').join('') : (content ?? '');
}

/** What a server signs reasoning with. Only the model that made it takes it back. */
export function signature(model: string, reasoning: string) {
  return Buffer.from(JSON.stringify([model, reasoning])).toString('base64');
}

/** The reasoning that `model` signed. */
export function signedReasoning(model: string, signed: unknown): string {
  if (typeof signed !== 'string' || signed === '') throw new Error('Reasoning must carry its signature.');
  const [signer, reasoning] = JSON.parse(Buffer.from(signed, 'base64').toString());
  if (signer !== model) throw new Error('Invalid signature: another model made this reasoning.');
  return reasoning;
}
