import type { RunEvent } from '../../shared/run/api.ts';

export interface Renderer {
  (event: RunEvent): void;
  /** Prints what it has been holding back. */
  flush?(): void;
  /** A callback plugin prints the results. Another program may be reading those, so no progress is drawn among them. */
  isLeftToPlugin?: boolean;
  /** It prints one document, which no other line may join. */
  isForPrograms?: boolean | undefined;
  /** It shows `output` events itself. */
  takesOutput?: boolean | undefined;
}
export type ResultEvent = Extract<RunEvent, { kind: 'result' }>;
