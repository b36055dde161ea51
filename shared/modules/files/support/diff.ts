import type { PathState } from '../../../host/files/path-state.ts';
import { decodeText } from '../../../utilities/bytes.ts';
import type { PlainObject } from '../../../values/plain.ts';
import type { PlanContext } from '../../api.ts';
import type { Content } from './content.ts';

const largestDiff = 104_448;
const isBinary = (bytes: Buffer) => bytes.includes(0);

/** How much of the old file `contentDiff` needs, as a query's `content`. */
export const diffLimit = (context: PlanContext): number | false => context.diffMode && !context.noLog && largestDiff;

function oldSide({ path, target, content }: PathState): PlainObject {
  if (!target || !content) return { before: '' };
  if (isBinary(content.subarray(0, 8192))) return { dst_binary: 1 };
  return target.size > largestDiff ? { dst_larger: largestDiff } : { before_header: path, before: decodeText(content) };
}

function newSide({ data }: Content, header: string): PlainObject {
  if (!Buffer.isBuffer(data) || data.length > largestDiff) return { src_larger: largestDiff };
  return isBinary(data) ? { src_binary: 1 } : { after_header: header, after: decodeText(data) };
}

/** The `diff` of a module that replaces a whole file. */
export function contentDiff(old: PathState, content: Content, header: string, context: PlanContext): PlainObject[] {
  if (!context.diffMode) return [];
  if (!context.noLog) return [{ ...oldSide(old), ...newSide(content, header) }];
  return [
    { before: '', after: " [[ Diff output has been hidden because 'no_log: true' was specified for this result ]]\n" },
  ];
}
