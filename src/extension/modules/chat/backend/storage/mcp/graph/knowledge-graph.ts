/*
 * 1. Doing anything here twice is the same as doing it once.
 * 2. An entity is ours if its name starts with the namespace and its type is one of ours. No other is changed or deleted.
 * 3. Relations are created before their entities, so that after a crash a session still leads to all that it has.
 */
import { textOf, type CallTool } from '../servers/mapping';
import { openNodes, type Graph } from '../servers/memory';
import type { DecisionFacts } from './decisions';

type Kind = 'session' | 'decision' | 'file';
type Entity = Graph['entities'][number];

const MADE_IN = 'was made in';
const CONCERNS = 'concerns';
const TITLE = 'Title: ';
const LONGEST_FACT = 4000;
const DECISIONS_AT_ONCE = 50;

/** A session, as other assistants are told of it. */
export interface SessionFacts {
  readonly id: string;
  readonly title: string;
}

/** Greenroom's part of the memory server's graph. */
export class KnowledgeGraph {
  constructor(
    private readonly call: CallTool,
    private readonly namespace: string,
  ) {}

  /** Adds what is missing of a session and these decisions, and brings its title up to date. */
  async publish({ id, title }: SessionFacts, decisions: readonly DecisionFacts[]): Promise<void> {
    const session = this.entity('session', id, [TITLE + title]);
    for (let start = 0; start < decisions.length; start += DECISIONS_AT_ONCE) {
      await this.create(session, decisions.slice(start, start + DECISIONS_AT_ONCE));
    }
    const [stored] = (await this.open([session.name])).entities.filter((entity) => this.is('session', entity));
    const titles = stored?.observations.filter((fact) => fact.startsWith(TITLE));
    if (!titles || titles.join() === session.observations.join()) return;
    await this.ask('delete_observations', { deletions: [{ entityName: session.name, observations: titles }] });
    await this.ask('add_observations', {
      observations: [{ entityName: session.name, contents: session.observations }],
    });
  }

  /** Removes a session, its decisions, and the files that nothing else is said about, in one write. */
  async remove(id: string): Promise<void> {
    const session = this.nameOf('session', id);
    const ofSession = await this.open([session]);
    const decisions = ofSession.relations.map(({ from }) => from).filter((name) => this.isNamed('decision', name));
    const ofDecisions = await this.open(decisions);
    const files = ofDecisions.relations.map(({ to }) => to).filter((name) => this.isNamed('file', name));
    const ofFiles = await this.open(files);

    const going = new Set([session, ...decisions]);
    const stillLinked = ofFiles.relations.flatMap(({ from, to }) => (going.has(from) ? [] : [from, to]));
    const staying = [
      ...ofSession.entities.filter((entity) => !this.is('session', entity)),
      ...ofDecisions.entities.filter((entity) => !this.is('decision', entity)),
      ...ofFiles.entities.filter((entity) => !this.is('file', entity) || entity.observations.length > 1),
    ].map(({ name }) => name);
    const entityNames = [...going, ...new Set(files.filter((name) => !stillLinked.includes(name)))];
    await this.ask('delete_entities', { entityNames: entityNames.filter((name) => !staying.includes(name)) });
  }

  private async create(session: Entity, decisions: readonly DecisionFacts[]): Promise<void> {
    const relations = decisions.flatMap(({ id, files }) => {
      const from = this.nameOf('decision', id);
      const toFiles = files.map((path) => ({ from, to: this.nameOf('file', path), relationType: CONCERNS }));
      return [{ from, to: session.name, relationType: MADE_IN }, ...toFiles];
    });
    const paths = new Set(decisions.flatMap(({ files }) => files));
    const entities = [
      session,
      ...decisions.map(({ id, facts }) => this.entity('decision', id, facts)),
      ...Array.from(paths, (path) => this.entity('file', path, [`Path: ${path}`])),
    ];
    await this.ask('create_relations', { relations });
    await this.ask('create_entities', { entities });
  }

  private entity(kind: Kind, id: string, facts: readonly string[]): Entity {
    const observations = facts.map((fact) => (fact.length > LONGEST_FACT ? `${fact.slice(0, LONGEST_FACT)}…` : fact));
    return { name: this.nameOf(kind, id), entityType: `greenroom-${kind}`, observations };
  }

  private nameOf(kind: Kind, id: string): string {
    return `${this.namespace}:${kind}:${id}`;
  }

  private isNamed(kind: Kind, name: string): boolean {
    return name.startsWith(this.nameOf(kind, ''));
  }

  private is(kind: Kind, { entityType }: Entity): boolean {
    return entityType === `greenroom-${kind}`;
  }

  private open(names: readonly string[]): Promise<Graph> {
    return openNodes(this.call, [...new Set(names)]);
  }

  private async ask(tool: string, args: Record<string, unknown>): Promise<void> {
    textOf(await this.call(tool, args));
  }
}
