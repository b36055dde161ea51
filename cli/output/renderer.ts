import type { RunEvent } from '../../shared/run/api.ts';

export interface Renderer {
  (event: RunEvent): void;
  /** Prints what it has been holding back. */
  flush?(): void;
}
export type ResultEvent = Extract<RunEvent, { kind: 'result' }>;
