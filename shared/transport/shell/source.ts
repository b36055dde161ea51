import { embed } from '../../utilities/embed.ts';

/** The same as in `host/open.sh`. */
export const journalPrefix = '.drover-';

const program = [
  embed(new URL('./host/fresh.sh', import.meta.url)),
  embed(new URL('./host/relay.sh', import.meta.url)),
  embed(new URL('./host/serve.sh', import.meta.url)),
].join('');
const unlock = embed(new URL('./host/unlock.sh', import.meta.url));
const libraries = {
  open: embed(new URL('./host/open.sh', import.meta.url)),
  room: embed(new URL('./host/room.sh', import.meta.url)),
  hoard: embed(new URL('./host/hoard.sh', import.meta.url)),
  syslog: embed(new URL('./host/syslog.sh', import.meta.url)),
  capture: embed(new URL('./host/capture.sh', import.meta.url)),
  lock: embed(new URL('./host/lock.sh', import.meta.url)),
  timeout: embed(new URL('./host/timeout.sh', import.meta.url)),
  peek: embed(new URL('./host/peek.sh', import.meta.url)),
  recovery: embed(new URL('./host/recovery.sh', import.meta.url)),
};

export type Library = keyof typeof libraries;

/** Removes comments and indentation, which the host would read one byte at a time. */
const compact = (source: string): string => source.replace(/^ *(#.*)?\n/gm, '').replace(/^ +/gm, '');

/** `loginFiles` are shell words. */
export const serveProgram = (loginFiles: string): string => compact(program).replace('$LOGIN_FILES', () => loginFiles);

export const librarySource = (name: Library): string => compact(libraries[name]);

export const unlockScript = (): string => compact(`exec 2>/dev/null\n${libraries.lock}${unlock}`);
