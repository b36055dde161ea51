import type { Reply } from '../transport/api.ts';
import { decodeText } from '../utilities/bytes.ts';

/** How one script ended, as text. */
export interface Outcome {
  readonly rc: number;
  readonly stdout: string;
  readonly stderr: string;
}

export const outcomeOf = ({ rc, stdout, stderr }: Reply): Outcome => ({
  rc,
  stdout: decodeText(stdout),
  stderr: decodeText(stderr),
});
