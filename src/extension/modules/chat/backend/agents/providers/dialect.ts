/* How one model on one server wants to be asked: what is known beforehand, corrected by what the server answers. */
import type { Effort, ModelChoice } from '../../events/messages';
import { tokensIn, tokensOf } from '../context/tokens';
import type { ModelFacts, ModelRequest } from './model';
import { knownServerAt, modelQuirks, outputLimitWordings, refusalQuirks, type Quirk } from './servers';

/** What a run knows and wants of its model. */
export interface ModelSettings {
  readonly facts?: ModelFacts;
  readonly effort?: Effort;
}

/** What shapes one request, besides its conversation. */
export interface RequestForm {
  readonly quirks: ReadonlySet<Quirk>;
  /** Absent if the user chose none, or the model takes none. */
  readonly effort: ModelSettings['effort'];
  /** The most that the reply may have. Absent if the model's limit is unknown. */
  readonly outputTokens: number | undefined;
}

/** A request that leaves less of the window than this is better compacted than answered. */
const leastOutputTokens = 4096;

/** The quirks and limits of one model. It only gains quirks and lowers limits, so learning comes to an end. */
export class Dialect {
  private readonly quirks: Set<Quirk>;
  private outputTokens: number | undefined;

  constructor(
    { model, baseUrl = '' }: ModelChoice,
    private readonly settings: ModelSettings,
  ) {
    const { facts } = settings;
    this.quirks = new Set(knownServerAt(baseUrl)?.quirks);
    this.outputTokens = facts?.outputTokens;
    if (facts?.reasons === false) this.quirks.add('no-reasoning');
    this.learnName(model);
  }

  formOf(request: ModelRequest): RequestForm {
    const quirks = new Set(this.quirks);
    const effort = quirks.has('no-effort') || quirks.has('no-reasoning') ? undefined : this.settings.effort;
    return { quirks, effort, outputTokens: this.outputTokens && Math.min(this.outputTokens, this.roomAfter(request)) };
  }

  /** A gateway may offer a model under any name, but mostly answers with the real one. */
  learnName(model: string): void {
    const quirks = modelQuirks.flatMap(([name, ...its]) => (name.test(model) ? its : []));
    for (const quirk of quirks) this.quirks.add(quirk);
  }

  /** Tells whether the server's `words` taught anything, so that the request is worth sending again. */
  learnRefusal(words: string): boolean {
    const limit = Number(outputLimitWordings.map((wording) => wording.exec(words)?.[1]).find(Boolean));
    if (limit > 0 && limit < (this.outputTokens ?? Infinity)) {
      this.outputTokens = limit;
      return true;
    }
    const taught = refusalQuirks.find(([wording, quirk]) => !this.quirks.has(quirk) && wording.test(words));
    if (taught) this.quirks.add(taught[1]);
    return taught !== undefined;
  }

  /** Some servers refuse a request that does not fit in the window together with its output limit. */
  private roomAfter({ messages, ...preamble }: ModelRequest): number {
    const window = this.settings.facts?.contextTokens ?? Infinity;
    const used = messages.reduce((sum, message) => sum + tokensOf(message), tokensIn(JSON.stringify(preamble)));
    return Math.max(window - used, leastOutputTokens);
  }
}
