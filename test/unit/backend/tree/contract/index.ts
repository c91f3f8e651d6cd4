import { closeStages, Stage } from '../stage';
import { harvesting } from './harvesting';
import { isolation } from './isolation';
import { meanwhile } from './meanwhile';
import { reuse } from './reuse';
import { seeing } from './seeing';

type Given = Parameters<typeof Stage.open>;

/** Opens a stage on the way that is being tested. */
export type OpenStage = (files?: Given[1], options?: Given[2]) => Promise<Stage>;

/** What holds for every way. `env` selects one. The commands are a POSIX shell's. */
export function treeContract(env: NodeJS.ProcessEnv) {
  const open: OpenStage = (files, options) => Stage.open(env, files, options);
  afterEach(closeStages);

  describe('what commands see', () => seeing(open));
  describe('what comes back', () => harvesting(open));
  describe('changes made while a command runs', () => meanwhile(open));
  describe('the real files', () => isolation(open));
  describe('from one command to the next', () => reuse(open, env));
}
