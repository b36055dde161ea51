import type { ByteSource } from './api.ts';
import { Script, sh } from './script.ts';
import { librarySource } from './shell/source.ts';

// `$DROVER_TMP` is usually in memory, and mounted noexec. These find other places for what does not fit that.

/** Input up to this size waits in the journal. */
export const largestJournalInput = 2 ** 20;

/** Input that is to be written into `folder`. If it is large, it waits there, so that it needs room nowhere else. */
export function boundFor(folder: string, data: Uint8Array | ByteSource): Uint8Array | ByteSource {
  if (data.length <= largestJournalInput) return data;
  return {
    length: data.length,
    destination: folder,
    async *open() {
      yield* data instanceof Uint8Array ? [data] : data.open();
    },
  };
}

/** Prints a new private folder in the roomiest place. The caller removes it. */
export const makeRoomyFolder = (): Script => sh`${Script.verbatim(librarySource('room'))}_d_scratch "$DROVER_TMP"`;

/**
 * Sets `$drover_folder` to a new private folder from which programs can be started, or else to one in `$DROVER_TMP`.
 * The caller removes it.
 */
export const makeProgramFolder = sh`for drover_place in "$DROVER_TMP" "\${drover_login_home-$HOME}" /tmp /var/tmp /run ''; do
drover_folder=$(mktemp -d "\${drover_place:-$DROVER_TMP}/.drover-XXXXXXXXXXXXXXXX") || continue
[ -n "$drover_place" ] || break
echo '#!/bin/sh' >"$drover_folder/.probe" && chmod 700 "$drover_folder/.probe" && "$drover_folder/.probe" && break
rm -rf "$drover_folder"
done 2>/dev/null`;
