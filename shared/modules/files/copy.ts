import { dumpJson } from '../../formats/json.ts';
import { expandPaths } from '../../host/expansion.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { baseName, joinPath, withoutTrailingSlash } from '../../host/files/names.ts';
import { encodeText } from '../../utilities/bytes.ts';
import { pyStr } from '../../values/text.ts';
import { isDict, isList, parseBoolean, type Value } from '../../values/value.ts';
import { defineModule } from '../define.ts';
import { copyFolder, withSourceMode } from './copy-folder.ts';
import { copyWithinHost } from './copy-remote.ts';
import { contentOf, readContent } from './support/content.ts';
import { placeContent, placementOptions } from './support/place.ts';
import { findSource, sourceUnlessRemote } from './support/source.ts';

function bytesOf(content: Value): Buffer {
  if (content instanceof Uint8Array) return Buffer.from(content);
  return encodeText(isDict(content) || isList(content) ? dumpJson(content) : pyStr(content));
}

export const copy = defineModule({
  name: 'ansible.legacy.copy',
  writesFile: true,
  sends: sourceUnlessRemote,
  needsController: (args) => parseBoolean(args.get('remote_src')) !== true,
  loginPaths: (args) => (args.get('remote_src') ? [] : ['dest']),
  unquoted: ['content'],
  options: {
    ...placementOptions,
    src: {},
    content: { type: 'raw' },
    remote_src: { type: 'bool', default: false },
    local_follow: { type: 'bool' },
    decrypt: { type: 'bool', default: true },
  },
  ignoresAccounts: true,
  async plan(given, context) {
    const { src, content, dest } = given;
    if (!src && content === undefined) throw new ModuleFailure('src (or content) is required');
    if (!dest) throw new ModuleFailure('dest is required');
    if (src && content !== undefined) throw new ModuleFailure('src and content are mutually exclusive');
    const args = { ...given, dest };
    if (!src) {
      if (dest.endsWith('/')) throw new ModuleFailure('can not use content with a dir as dest');
      return placeContent(withSourceMode(args, 0o600), { content: contentOf(bytesOf(content ?? '')) }, context);
    }
    if (args.remote_src) return copyWithinHost(args, (await expandPaths(context.target, [src]))[0] ?? src, context);

    const { path, status } = findSource(context, 'files', src);
    if (status.isDirectory()) {
      const contentsOnly = src.endsWith('/') || baseName(src) === '.';
      return copyFolder(args, contentsOnly ? joinPath(path, '') : withoutTrailingSlash(path), context);
    }
    const source = {
      content: await readContent(path, context.files, args.decrypt),
      name: baseName(path),
      path,
      mode: status.mode,
    };
    return placeContent(withSourceMode(args, status.mode), source, context);
  },
});
