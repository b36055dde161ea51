import { conform } from './conform.ts';

await conform('caseplugins', [{ group: 'plugins' }]);
