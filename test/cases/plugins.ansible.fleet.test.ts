import { conform } from './conform.ts';

conform('caseplugins', [{ group: 'plugins' }]);
