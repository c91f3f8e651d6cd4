/* What a session keeps of the agent that it hosts. */
import * as z from 'zod';

const offerSchema = z.object({ name: z.string(), description: z.string().optional() });

export const agentOffersSchema = z.object({
  modes: z.array(offerSchema.extend({ id: z.string() })),
  /** The id of the mode that it is in. */
  mode: z.string().optional(),
  /** Its slash commands, without the slash. `hint` stands for the text that one takes. */
  commands: z.array(offerSchema.extend({ hint: z.string().optional() })),
});

/** What a hosted agent last said that it offers. */
export type AgentOffers = z.infer<typeof agentOffersSchema>;

export const hostedSchema = agentOffersSchema.extend({
  agent: z.string(),
  /** The mode that the user has chosen, which is set again whenever the agent is started. */
  chosenMode: z.string().optional(),
});

export const agentSessionSchema = z.object({
  agent: z.string(),
  /** What the agent calls the session. */
  id: z.string(),
  /** The hash of the folder that it was started in. Some agents go on working there, whichever folder they are given. */
  folder: z.string(),
  /** What has been stored of its cost so far, in US dollars. */
  cost: z.number(),
  /** The id of its last call, until that has a result. */
  openCall: z.string().optional(),
});

/** A hosted agent's own session, which holds the same conversation as ours. */
export type AgentSession = z.infer<typeof agentSessionSchema>;
