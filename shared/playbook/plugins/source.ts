import { inventoryProgram } from '../../inventory/plugins/source.ts';
import type { PythonProgram } from '../../python/api.ts';
import { exchangeProgram, pristineProgram } from '../../python/host-source.ts';
import { variablesProgram } from '../../template/python/source.ts';
import { embed } from '../../utilities/embed.ts';

export const actionProgram: PythonProgram = {
  name: 'drover_action',
  source: embed(new URL('./drover_action.py', import.meta.url)),
  imports: [
    exchangeProgram,
    inventoryProgram,
    { name: 'drover_play', source: embed(new URL('./drover_play.py', import.meta.url)) },
    { name: 'drover_effects', source: embed(new URL('./drover_effects.py', import.meta.url)) },
    variablesProgram,
    pristineProgram,
    { name: 'drover_connection', source: embed(new URL('./drover_connection.py', import.meta.url)) },
  ],
};
