import type { Services } from '../services';
import { findArtifact, listArtifacts, restage } from './artifacts';
import { comparedFile, differenceAt, differencesBetween } from './compare';
import { listDecisions } from './decisions';
import { decisionsMarkdown } from './decisions-markdown';
import { patchOf, textsOf } from './differences';
import { forkAt } from './fork';
import type {
  ArtifactView,
  ComparedFile,
  ComparedTexts,
  DecisionFilter,
  DecisionView,
  History,
  HistoryHit,
  LineOrigin,
  RequestView,
  RestorePreview,
  ReversalOutcome,
} from './history';
import { requestBehind } from './request';
import { previewRestore } from './restore-preview';
import { stageReversal } from './reversal';
import { searchHistory } from './search';
import { why } from './why';

/** The use cases on a workspace's history. */
export class HistoryUseCases implements History {
  constructor(private readonly services: Services) {}

  fork(point: string, title?: string): Promise<string> {
    return forkAt(this.services, point, title);
  }

  previewRestore(checkpoint: string): Promise<RestorePreview> {
    return previewRestore(this.services, checkpoint);
  }

  stageReversal(checkpoint: string): Promise<ReversalOutcome> {
    return stageReversal(this.services, checkpoint);
  }

  async compare(from: string, to: string): Promise<ComparedFile[]> {
    return (await differencesBetween(this.services.log, from, to)).map(comparedFile);
  }

  async compareFile(from: string, to: string, path: string): Promise<ComparedTexts> {
    return textsOf(this.services, await differenceAt(this.services.log, from, to, path));
  }

  async comparePatch(from: string, to: string): Promise<Uint8Array> {
    return patchOf(this.services, await differencesBetween(this.services.log, from, to));
  }

  artifacts(path?: string): Promise<ArtifactView[]> {
    return listArtifacts(this.services.log, path);
  }

  async artifactTexts(artifact: string, from?: string): Promise<ComparedTexts> {
    return textsOf(this.services, await findArtifact(this.services.log, artifact, from));
  }

  async artifactPatch(artifact: string, from?: string): Promise<Uint8Array> {
    return patchOf(this.services, [await findArtifact(this.services.log, artifact, from)]);
  }

  async artifactBytes(artifact: string): Promise<Uint8Array> {
    const { log } = this.services;
    return log.store.blob((await findArtifact(log, artifact)).after.hash);
  }

  restage(artifact: string, session: string): Promise<boolean> {
    return restage(this.services, artifact, session);
  }

  decisions(filter?: DecisionFilter): Promise<DecisionView[]> {
    return listDecisions(this.services.log, filter);
  }

  async decisionsMarkdown(filter?: DecisionFilter): Promise<string> {
    return decisionsMarkdown(await this.decisions(filter));
  }

  why(path: string, line: number): Promise<LineOrigin> {
    return why(this.services, path, line);
  }

  search(words: string, options?: { readonly limit?: number }): Promise<HistoryHit[]> {
    return searchHistory(this.services.log, words, options?.limit);
  }

  request(place: string): Promise<RequestView> {
    return requestBehind(this.services.log, place);
  }
}
