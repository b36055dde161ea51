import type { PythonProgram } from '../../python/api.ts';
import { exchangeProgram } from '../../python/host-source.ts';
import { embed } from '../../utilities/embed.ts';

export const inventoryProgram: PythonProgram = {
  name: 'drover_inventory',
  source: embed(new URL('./drover_inventory.py', import.meta.url)),
  imports: [exchangeProgram],
};
