import { encodingRemedy, findCodec } from '../../formats/encodings.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { baseName } from '../../host/files/names.ts';
import { settle } from '../../utilities/suspend.ts';
import { defineModule } from '../define.ts';
import { withSourceMode } from './copy-folder.ts';
import { contentOf } from './support/content.ts';
import { placeContent, placementOptions } from './support/place.ts';
import { findSource, sourceUnlessRemote } from './support/source.ts';

const newlines = new Set(['\n', '\r', '\r\n']);

export const template = defineModule({
  name: 'ansible.legacy.copy',
  writesFile: true,
  sends: sourceUnlessRemote,
  needsController: true,
  options: {
    ...placementOptions,
    src: {},
    state: {},
    // Ansible's template module takes these from copy, and reads its source on the controller whatever they say.
    remote_src: { type: 'bool' },
    local_follow: { type: 'bool' },
    decrypt: { type: 'bool' },
    output_encoding: { default: 'utf-8' },
    newline_sequence: { default: '\n' },
    trim_blocks: { type: 'bool', default: true },
    lstrip_blocks: { type: 'bool', default: false },
    block_start_string: { default: '{%' },
    block_end_string: { default: '%}' },
    variable_start_string: { default: '{{' },
    variable_end_string: { default: '}}' },
    comment_start_string: { default: '{#' },
    comment_end_string: { default: '#}' },
  },
  loginPaths: () => ['dest'],
  ignoresAccounts: true,
  async plan(args, context) {
    const { src, dest } = args;
    if (args.state !== undefined) throw new ModuleFailure("'state' cannot be specified on a template");
    if (src === undefined || dest === undefined) throw new ModuleFailure('src and dest are required');
    const newline = args.newline_sequence.replace('\\r', '\r').replace('\\n', '\n');
    if (!newlines.has(newline)) throw new ModuleFailure('newline_sequence needs to be one of: \n, \r or \r\n');
    const codec = await settle(() => findCodec(args.output_encoding || 'utf-8'));
    if (!codec)
      throw new ModuleFailure(`output_encoding "${args.output_encoding}" is not supported. ${encodingRemedy}`);
    const { path, status } = findSource(context, 'templates', src);
    const options = {
      newline_sequence: newline,
      trim_blocks: args.trim_blocks,
      lstrip_blocks: args.lstrip_blocks,
      block_start_string: args.block_start_string,
      block_end_string: args.block_end_string,
      variable_start_string: args.variable_start_string,
      variable_end_string: args.variable_end_string,
      comment_start_string: args.comment_start_string,
      comment_end_string: args.comment_end_string,
    };
    const text = await context.renderFile(
      path,
      options,
      new Map([
        ['template_path', src],
        ['template_destpath', dest],
      ]),
    );
    const source = { content: contentOf(codec.encode(text)), name: baseName(path), path, mode: 0o644 };
    return placeContent(withSourceMode({ ...args, dest }, status.mode), source, context);
  },
});
