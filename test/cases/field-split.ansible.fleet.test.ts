import { conform } from './conform.ts';

await conform('casefieldsplit', [{ group: 'field', stack: ['--hosts-per-executor', '1'] }]);
