import { basename, join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { type Piece, piece } from '../../../modules/bridge/pieces.ts';
import { isFile, type LoadListener, pathsBelow, readSourceFile } from '../../../utilities/files.ts';
import { serverSources } from './source.ts';

const entry = (path: string, bytes: Buffer): Buffer[] => [Buffer.from(`${path}\0${bytes.length}\0`), bytes];

/** The server and every module's `lib`, which is what an agent would be sent. `host/client.rb` unpacks it. */
export function packCode(moduleFolders: readonly string[], onLoad: LoadListener | undefined): Piece {
  const own = Object.entries(serverSources).flatMap(([path, text]) => entry(path, Buffer.from(text)));
  const modules = moduleFolders.flatMap((folder) =>
    pathsBelow(join(folder, 'lib'))
      .filter(isFile)
      .flatMap((path) => {
        const bytes = readSourceFile(path);
        onLoad?.(path, bytes);
        return entry(`modules/${basename(folder)}${path.slice(folder.length)}`, bytes);
      }),
  );
  return piece(deflateSync(Buffer.concat([...own, ...modules])));
}
