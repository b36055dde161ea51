import { conform } from './conform.ts';

await conform('casefield', [{ group: 'field' }]);
