import { embed } from '../../utilities/embed.ts';

export const hostSource = embed(new URL('./host.py', import.meta.url));
