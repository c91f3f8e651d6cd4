import { chooseModel } from '../models/choose-model';
import { notify } from '../notifications';
import type { Commands } from './commands';
import type { WindowParts } from './parts';

/** Choosing a model, and forgetting its key. */
export function modelCommands({ window: { userSettings: models } }: WindowParts): Commands {
  return {
    chooseModel: () => chooseModel(models),

    async forgetKey() {
      const { choice } = models;
      if (!choice || !(await models.storedKey(choice))) {
        notify('info', 'No key is stored for the chosen model.');
        return;
      }
      await models.forgetKey(choice);
      notify('info', `Forgot the key for ${choice.baseUrl ?? choice.provider}.`);
    },
  };
}
