import { GreenroomError } from '../../model/errors';
import type { ModelAccess } from '../../model/model-choice';

/** Where requests go. Both the URL and the key are always given, or the AI SDK would read the environment. */
export interface Endpoint {
  readonly model: string;
  readonly baseUrl: string;
  /** Empty for a server that needs none. */
  readonly apiKey: string;
}

/** Checks `access`, for a provider whose own server, if it has one, is at `defaultUrl`. */
export function endpointOf(access: ModelAccess, defaultUrl?: string): Endpoint {
  const url = parseBaseUrl(access.baseUrl ?? defaultUrl);
  const apiKey = access.apiKey?.trim() ?? '';
  if (/[^ -~]/.test(apiKey)) {
    throw invalid('The API key holds a line break or another character that no key has. Copy it again.');
  }
  if (apiKey === '' && defaultUrl !== undefined && url.hostname === new URL(defaultUrl).hostname) {
    throw invalid(`${url.hostname} needs an API key. Set GREENROOM_API_KEY, or in VS Code use Choose Model.`);
  }
  return { model: access.model.trim(), baseUrl: url.origin + url.pathname.replace(/\/+$/, ''), apiKey };
}

// No message repeats the URL, since a wrong one may hold a secret.
function parseBaseUrl(text = ''): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw invalid(
      'The model needs a base URL that starts with http:// or https://, such as http://localhost:11434/v1.',
    );
  }
  if (url.username !== '' || url.password !== '') {
    throw invalid('The base URL holds a user name or password, which would be stored. Give it as the API key instead.');
  }
  if (url.search !== '' || url.hash !== '') {
    throw invalid('The base URL must end with its path. Remove the part from "?" or "#" on.');
  }
  return url;
}

function invalid(message: string): GreenroomError {
  return new GreenroomError('invalid', message);
}
