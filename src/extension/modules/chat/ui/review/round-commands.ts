import { reviewEndInWords } from '../../../../../shared/wording';
import type { Commands, WindowParts } from '../commands';
import { notify } from '../notifications';
import { needsReview } from './review-order';
import { offerOlder } from './round-review';

/** Show Changes Since Last Review. */
export function roundCommands({ window, picker, walk }: WindowParts): Commands {
  return {
    async reviewNewChanges(target) {
      // The agent may have taken back all that was staged, so any session will do.
      const session = await picker.session(target, {
        question: "Which session's changes?",
        none: 'There are no sessions.',
      });
      if (session === undefined) return;
      window.select(session);
      const { rounds } = await window.workspace();
      const [round, name] = [await rounds.get(session), await window.nameOf(session)];
      const file = round.files.find(needsReview) ?? round.files[0];
      if (!round.since) {
        if (file)
          notify('info', `You have not sent comments or flushed in ${name} yet, so all of its changes are new.`);
        await walk.start(session);
      } else if (file) await walk.enter({ session, path: file.path, sinceReview: true });
      else if (round.olderPending > 0)
        offerOlder(session, round, `Nothing is new since ${reviewEndInWords(round.since.kind)}.`);
      else notify('info', `Nothing is new in ${name} since ${reviewEndInWords(round.since.kind)}.`);
    },
  };
}
