import { embed } from '../../utilities/embed.ts';

export const runnerSource = embed(new URL('./runner.py', import.meta.url));
