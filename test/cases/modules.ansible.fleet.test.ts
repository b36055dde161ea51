import { conform } from './conform.ts';

await conform('casemodules', [
  { group: 'modules' },
  { group: 'bridge' },
  { group: 'reports' },
  { group: 'modules', stack: [] },
]);
