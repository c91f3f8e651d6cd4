/* Loaded first by the parts `unit` and `workspace` of `npm test`. */
import { skipSyncs } from '../support/without-syncs';

skipSyncs();
