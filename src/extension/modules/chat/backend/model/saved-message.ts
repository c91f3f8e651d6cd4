/** What a person is shown of a message in another program's session, in no framework's terms. */
export type FrameworkMessage =
  | { readonly role: 'user' | 'assistant' | 'system'; readonly text: string }
  | { readonly role: 'call'; readonly callId: string; readonly name: string; readonly input: string }
  | {
      readonly role: 'result';
      readonly callId: string;
      readonly name: string;
      readonly text: string;
      readonly failed?: boolean;
    };
