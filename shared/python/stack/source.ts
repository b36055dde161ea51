import { embed } from '../../utilities/embed.ts';
import type { PythonProgram } from '../api.ts';
import { ansibleProgram } from '../host-source.ts';

export const workerSource = embed(new URL('./worker.cjs', import.meta.url));
export const startSource = embed(new URL('./start.py', import.meta.url));
export const pyodideSource = embed(new URL('./drover_pyodide.py', import.meta.url));

/** Defines `settle_in()`. */
export const onStackSource = embed(new URL('./drover_on_stack.py', import.meta.url));

export const libyamlSource = embed(new URL('./libyaml.py', import.meta.url));

const reachProgram: PythonProgram = {
  name: 'drover_reach',
  source: embed(new URL('./drover_reach.py', import.meta.url)),
};

const librariesProgram: PythonProgram = {
  name: 'drover_libraries',
  source: embed(new URL('./drover_libraries.py', import.meta.url)),
};

export const surveyProgram: PythonProgram = {
  name: 'drover_survey',
  source: embed(new URL('./drover_survey.py', import.meta.url)),
  imports: [ansibleProgram, reachProgram, librariesProgram],
};
