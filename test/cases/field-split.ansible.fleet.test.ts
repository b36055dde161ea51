import { conform } from './conform.ts';

conform('casefieldsplit', [{ group: 'field', stack: ['--hosts-per-executor', '1'] }]);
