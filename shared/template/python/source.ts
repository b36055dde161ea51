import type { PythonProgram } from '../../python/api.ts';
import { ansibleProgram, exchangeProgram, pristineProgram } from '../../python/host-source.ts';
import { embed } from '../../utilities/embed.ts';

const valuesProgram: PythonProgram = {
  name: 'drover_values',
  source: embed(new URL('./drover_values.py', import.meta.url)),
};

/** Its questions: `runtime/written-variables.ts`. */
export const variablesProgram: PythonProgram = {
  name: 'drover_variables',
  source: embed(new URL('./drover_variables.py', import.meta.url)),
  imports: [exchangeProgram, valuesProgram],
};

export const templatingProgram: PythonProgram = {
  name: 'drover_templating',
  source: embed(new URL('./drover_templating.py', import.meta.url)),
  imports: [
    ansibleProgram,
    pristineProgram,
    variablesProgram,
    { name: 'drover_stand_in', source: embed(new URL('./drover_stand_in.py', import.meta.url)) },
    { name: 'drover_templar', source: embed(new URL('./drover_templar.py', import.meta.url)) },
  ],
};
