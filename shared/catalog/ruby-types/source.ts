import { embed } from '../../utilities/embed.ts';

export const outlineSource = embed(new URL('./outline.rb', import.meta.url));
