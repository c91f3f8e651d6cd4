/* Each message here completes a sentence that starts with the key. None repeats the value, which may be a secret. */
import * as z from 'zod';
import { AGENT_NAME, AGENT_NAME_RULE } from '../../../../../shared/agents';
import { efforts, httpProviders } from '../events/messages';
import { formatNamed } from '../text/encoding';

const providers = [...httpProviders, 'editor'] as const;

const text = z.string('must be text in double quotes');
const count = z.int('must be a whole number above 0, without quotes').positive();
const amount = z.number('must be a number above 0, without quotes').positive();

/** A person consents to these values by reading them, so nothing in one may be invisible. */
const visibleLine = text
  .max(1000, 'must be at most 1000 characters long')
  .refine((value) => value.trim() !== '', 'must not be blank')
  .refine((value) => !/[\p{C}\p{Zl}\p{Zp}]/u.test(value), 'must be one line, without invisible characters');

const baseUrl = visibleLine
  .refine(
    (value) => /^https?:\/\//i.test(value) && URL.canParse(value),
    'must be an address that starts with http:// or https://',
  )
  .refine(
    (value) => !/[@?#]/.test(value),
    'must not hold a user name, a password or a query, since everyone who has the project could read it',
  );

const agentName = text.regex(AGENT_NAME, AGENT_NAME_RULE);

const agents = z
  .record(agentName, visibleLine, 'must be an object that maps one-word names to commands')
  .refine((commands) => !('greenroom' in commands), "must not define greenroom, which is Greenroom's own agent");

const encodingName = text.refine((name) => formatNamed(name) !== undefined, {
  error: 'must name a known encoding, such as utf-8, utf-16le, windows-1252 or shift_jis',
});

const encoding = z
  .union(
    [encodingName, z.record(z.string(), encodingName).refine((rules) => !('' in rules), 'has an empty glob')],
    'must be a name, or an object that maps globs to names',
  )
  .describe("The files' encoding, or globs with their encodings. The last glob that matches wins.");

const settingsSchema = z
  .strictObject(
    {
      encoding,
      agent: agentName.describe("The agent of new sessions, such as claude or codex. Needs each user's consent."),
      agents: agents.describe("More agents that speak ACP: names, with their commands. Needs each user's consent."),
      provider: z
        .enum(providers, `must be one of ${providers.join(', ')}`)
        .describe("Who serves the model. Needs each user's consent."),
      model: visibleLine.describe("The model's id, as its provider names it. Needs each user's consent."),
      baseUrl: baseUrl.describe("The model's server, which receives the code and the key. Needs each user's consent."),
      effort: z.enum(efforts, `must be one of ${efforts.join(', ')}`).describe('How hard the model thinks.'),
      contextTokens: count.describe("The model's context window."),
      silenceSeconds: amount.describe("How long the model's server may send nothing."),
      maxSteps: count.describe('A run pauses after this many requests to the model.'),
      maxTokens: count.describe('A run pauses after this many tokens, input and output together.'),
      maxMinutes: amount.describe('A run pauses after this many minutes.'),
      maxWorkers: count.describe('How many agents work on tasks at once.'),
      verify: visibleLine.describe("A command that must pass before a flush. Needs each user's consent."),
      allowedCommands: z
        .array(visibleLine, 'must be a list of commands, such as ["npm test"]')
        .max(100, 'must list at most 100 commands')
        .describe(`Commands that need no approval: whole lines, or a start and " *". Needs each user's consent.`),
    },
    'must be an object',
  )
  .partial();

/** What `.greenroom/config.json` may hold. */
export const configSchema = z
  .strictObject(
    {
      $schema: text.describe('Where an editor finds the schema of this file.'),
      projectName: text.describe("The project's name. The agent is told it."),
      scenario: text.describe('What the project is for, and what matters in it. The agent is told it.'),
      techStack: z
        .union([z.array(text), text], 'must be a list of names, such as ["TypeScript", "React"]')
        .describe('The languages, frameworks and tools in use. The agent is told them.'),
      settings: settingsSchema.describe("Flags and each user's own editor settings come before these."),
    },
    'must be an object',
  )
  .partial();

/** The part that decides how files are read. A mistake elsewhere must not keep a person from reviewing them. */
export const encodingConfigSchema = z.object(
  { settings: z.object({ encoding: encoding.optional() }, 'must be an object').optional() },
  'must be an object',
);

/** A project's config. */
export type Config = z.infer<typeof configSchema>;

/** The schema of each dotted key that holds a value. */
export const valueSchemas: ReadonlyMap<string, z.ZodType> = new Map<string, z.ZodType>([
  ...Object.entries(configSchema.shape).filter(([key]) => key !== 'settings'),
  ...Object.entries(settingsSchema.shape).map(([key, schema]) => [`settings.${key}`, schema] as const),
]);

/** What media/config.schema.json holds. The two `allow` keywords are VS Code's own. */
export function configJsonSchema(): object {
  return { ...z.toJSONSchema(configSchema, { target: 'draft-7' }), allowComments: true, allowTrailingCommas: true };
}
