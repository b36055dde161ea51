// Finds the notifications that no handler of their play answers to.
import { listOf, textOf } from '../../shared/engine/written.ts';
import type { PlayDescription } from '../../shared/playbook/describe.ts';
import { answersTo } from '../../shared/playbook/execute/notify.ts';
import type { Foresight, Use } from '../../shared/playbook/foresight.ts';
import { suggestion } from '../../shared/playbook/load/keywords.ts';
import { matchesGlob } from '../../shared/utilities/glob.ts';
import { positionOf } from '../../shared/values/positions.ts';
import { everywhere, type Finding } from './finding.ts';

/** The texts that the handler answers to. `*` stands for a part that only the run can tell. */
function namesOf(use: Use, foresight: Foresight): { exact: string[]; shapes: string[] } {
  const { name = null, written } = use.task;
  const topics = listOf(written.get('listen')).map(textOf);
  const { guesses, isWhole } = foresight.guess(use, name);
  const exact = [...topics, ...guesses.flatMap(({ value }) => (value === null ? [] : textOf(value)))];
  return { exact, shapes: isWhole ? [] : [textOf(name).replace(/\{[{%].*[%}]\}|[*?[]/gs, '*')] };
}

export function checkHandlers({ uses, handlers, hasAllHandlers }: PlayDescription, foresight: Foresight): Finding[] {
  const known = handlers.map((use) => ({ handler: use.task, ...namesOf(use, foresight) }));
  const isAnswered = (notification: string) =>
    known.some(
      ({ handler, exact, shapes }) =>
        exact.some((name) => answersTo(handler, name, notification)) ||
        shapes.some((shape) => matchesGlob(shape, notification) || matchesGlob(`* : ${shape}`, notification)),
    );
  const isFatal = foresight.project.options.settings.errorOnMissingHandler;
  return uses.flatMap((use) => {
    const { lineage, written, at } = use.task;
    const notify = lineage.keywords.get('notify')?.at(-1);
    if (!notify || !isFatal) return [];
    return listOf(notify)
      .flatMap((each) => foresight.guess(use, each).guesses)
      .flatMap(({ value, isCertain }) => listOf(value).map((name) => ({ name: textOf(name), isCertain })))
      .filter(({ name, isCertain }) => isCertain && !isAnswered(name))
      .map(({ name }) => {
        const subject = { at: positionOf(written, 'notify') ?? at, kind: 'handler', name } as const;
        if (!hasAllHandlers) return everywhere(subject, 'unknown', 'No handler that was read has this name.');
        const remedy = suggestion(
          name,
          known.flatMap(({ exact }) => exact),
          'Add one, or a "listen" for it.',
        );
        return everywhere(subject, 'unsupported', `No handler of the play has this name. ${remedy}`);
      });
  });
}
