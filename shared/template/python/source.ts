import type { PythonProgram } from '../../python/api.ts';
import { ansibleProgram } from '../../python/host-source.ts';
import { embed } from '../../utilities/embed.ts';

const standIn: PythonProgram = {
  name: 'drover_stand_in',
  source: embed(new URL('./drover_stand_in.py', import.meta.url)),
};

export const templatingProgram: PythonProgram = {
  name: 'drover_templating',
  source: embed(new URL('./drover_templating.py', import.meta.url)),
  imports: [ansibleProgram, standIn],
};
