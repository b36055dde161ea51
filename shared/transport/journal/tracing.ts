// What `-vvv` says of a task's requests.
import { describeError } from '../../utilities/diagnostic.ts';
import type { Reply, Target, TargetOptions } from '../api.ts';

function accountOf({ connection, become }: TargetOptions): string {
  const login = `${connection.user ? `${connection.user}@` : ''}${connection.exec?.name ?? connection.host}`;
  const where = connection.kind === 'local' ? 'this machine' : login;
  return become ? `${where}, as ${become.user} by ${become.method}` : where;
}

/** Only a script's gist is quoted: the rest may hold a password or a file's content. */
export function traced(target: Target, options: TargetOptions, trace: (text: string) => void): Target {
  let activity: (() => string) | undefined;
  let isIntroduced = false;

  async function tell<Answer extends Pick<Reply, 'rc'>>(verb: string, quoted: string, send: () => Promise<Answer>) {
    const about = options.isSecret ? '(hidden by no_log)' : activity?.();
    if (!isIntroduced) trace(`ON ${accountOf(options)}${about ? `: ${about}` : ''}`);
    isIntroduced = true;
    if (quoted && !options.isSecret) trace(`EXEC ${quoted}`);
    const began = Date.now();
    try {
      const answer = await send();
      trace(`${verb} ended with status ${answer.rc} after ${Date.now() - began} ms`);
      return answer;
    } catch (error) {
      trace(`${verb} failed${options.isSecret ? '' : `: ${describeError(error)}`}`);
      throw error;
    }
  }

  return {
    ...target,
    read: (script, how) => tell('READ', '', () => target.read(script, how)),
    change: (script, how) => tell('CHANGE', script.gist ?? '', () => target.change(script, how)),
    download: (script, openSink) => tell('DOWNLOAD', '', () => target.download(script, openSink)),
    reboot: (script, how) => tell('REBOOT', '', () => target.reboot(script, how)),
    async ping() {
      await tell('PING', '', () => target.ping().then(() => ({ rc: 0 })));
    },
    describe(given) {
      activity ??= given;
      target.describe?.(given);
    },
  };
}
