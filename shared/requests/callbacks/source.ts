import type { PythonProgram } from '../../python/api.ts';
import { exchangeProgram } from '../../python/host-source.ts';
import { embed } from '../../utilities/embed.ts';

export const callbacksProgram: PythonProgram = {
  name: 'drover_callbacks',
  source: embed(new URL('./drover_callbacks.py', import.meta.url)),
  imports: [
    exchangeProgram,
    { name: 'drover_callback_objects', source: embed(new URL('./drover_callback_objects.py', import.meta.url)) },
    { name: 'drover_callback_variables', source: embed(new URL('./drover_callback_variables.py', import.meta.url)) },
    { name: 'drover_callback_calls', source: embed(new URL('./drover_callback_calls.py', import.meta.url)) },
  ],
};
