import * as z from 'zod';
import { limits } from '../../../../../../shared/limits';
import { shortened, sizeInWords } from '../../../../../../shared/wording';
import { callFinished } from '../../events/events';
import { placeId, type Place } from '../../events/place';
import { OutputRecorder, withShortLines } from '../commands/output';
import { excerptOf } from '../excerpt';
import { makeOutsideCall, userAllowsCall } from '../outside-call';
import { fetchPage, webAddress, type Fetched } from '../web/fetch-page';
import { defineRunTool, type RunToolContext } from './tool';

const WHY = 'The host would get this whole address, from your machine and network.';
const SUBJECT_CHARACTERS = 300;

export const fetchUrl = defineRunTool({
  name: 'fetch_url',
  description: 'Reads a web page as text. It waits for the user, unless they have allowed the host.',
  input: z.object({ url: z.string() }),
  subject: ({ url }) => shortened(url, SUBJECT_CHARACTERS),
  run(input, context) {
    const { run, call } = context;
    const url = webAddress(input.url);
    const isAllowed = ({ href }: URL): Promise<boolean> => userAllowsCall(run, { kind: 'fetch', subject: href });
    return makeOutsideCall(context, {
      kind: 'fetch',
      subject: url.href,
      reasonToAsk: async () => ((await isAllowed(url)) ? undefined : WHY),
      async act(permit) {
        const started = await permit.start();
        const fetched = await fetchPage(url, {
          signal: run.signal,
          seconds: limits.fetchSeconds,
          mayFollow: isAllowed,
        });
        const failed = fetched.kind === 'page' && fetched.status >= 400;
        return [callFinished(call.id, { output: await describe(context, url, fetched, started), failed })];
      },
    });
  },
});

async function describe(context: RunToolContext, asked: URL, fetched: Fetched, started: Place): Promise<string> {
  const { href } = fetched.url;
  if (fetched.kind === 'unfollowed')
    return `It redirects to ${href}, which needs its own approval. To go on, call fetch_url with that address.`;
  const { status, text, isCut } = fetched;
  return [
    status >= 400 && `Error: The server answered with HTTP ${status}.`,
    href !== asked.href && `[Redirected to ${href}]`,
    isCut && `[Only its first ${sizeInWords(limits.pageBytes)} were fetched.]`,
    text.trim() === '' ? '[It has no text. Scripts are not run.]' : await firstPart(context, text, started),
  ]
    .filter(Boolean)
    .join('\n');
}

/** As much of a page as the model has room for. A longer one is stored whole, so its other parts need no second fetch. */
async function firstPart({ run, state }: RunToolContext, page: string, started: Place): Promise<string> {
  const characters = run.window.outputCharacters(state.work.callCount);
  // These are the lines that read_output will count.
  const text = withShortLines(page);
  if (text.length < characters) return text;
  const recorder = new OutputRecorder(run.log, run.session, characters);
  recorder.add(text);
  await recorder.flush();
  return `${excerptOf(text, { characters }).text}\n[read_output has the whole page under the id ${placeId(started)}.]`;
}
