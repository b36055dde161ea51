import { conform } from './conform.ts';

conform('casefield', [{ group: 'field' }]);
