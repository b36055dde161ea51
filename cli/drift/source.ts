import { embed } from '../../shared/utilities/embed.ts';
import { pageStyle } from '../report/page/source.ts';

export const style = pageStyle + embed(new URL('./drift.css', import.meta.url));
