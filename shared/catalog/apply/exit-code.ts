import type { ShownResult } from '../../engine/api.ts';
import { ExitCode } from '../../utilities/diagnostic.ts';

const [changes, failures] = [2, 4];

/** The exit code of `puppet apply --detailed-exitcodes`, for all hosts together. */
export class DetailedExitCode {
  private code = 0;
  private isIncomplete = false;

  constructor(private readonly isNoop: boolean) {}

  add({ status, result }: ShownResult): void {
    const wasApplied = result.has('results');
    if (status === 'unreachable' || (status === 'failed' && !wasApplied)) this.isIncomplete = true;
    if (status === 'failed') this.code |= failures;
    if (wasApplied && !this.isNoop && result.get('changed') === true) this.code |= changes;
  }

  /** `usual` is the run's own exit code. */
  instead(usual: number): number {
    if (usual === ExitCode.interrupted) return usual;
    const endedOtherwise = usual !== ExitCode.ok && !(this.code & failures);
    return this.isIncomplete || endedOtherwise ? ExitCode.error : this.code;
  }
}
