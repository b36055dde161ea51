import { type Script, sh } from '../../transport/script.ts';
import { splitWords } from '../../utilities/words.ts';
import { pyStr } from '../../values/text.ts';
import { isList } from '../../values/value.ts';
import type { PlanContext } from '../api.ts';

const usualPythons = [...[14, 13, 12, 11, 10, 9].map((minor) => `python3.${minor}`), '/usr/bin/python3', 'python3'];

export interface PythonChoice {
  /** Sets the positional parameters to the command that starts Python, or to nothing if the host has none. */
  readonly select: Script;
  /** Python is searched for, and a result should say which was found. */
  readonly discovers: boolean;
}

export async function choosePython(context: PlanContext): Promise<PythonChoice> {
  const chosen = pyStr((await context.variable('ansible_python_interpreter')) || context.settings.interpreterPython);
  if (!/^auto(_legacy)?(_silent)?$/.test(chosen)) return { select: sh`set -- ${splitWords(chosen)}`, discovers: false };
  const listed = await context.variable('ansible_interpreter_python_fallback');
  // The one found earlier stays the choice, even after a task has installed a newer one.
  const earlier = await context.variable('discovered_interpreter_python');
  const candidates = [...(earlier ? [earlier] : []), ...(isList(listed) ? listed : usualPythons)].map(pyStr);
  const select = sh`set --
for drover_name in ${candidates}; do
command -v "$drover_name" >/dev/null && set -- "$(command -v "$drover_name")" && break
done`;
  return { select, discovers: true };
}
