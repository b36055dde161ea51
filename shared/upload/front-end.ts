import type { ProgramOptions, UploadSource } from '../engine/api.ts';
import { codedFrontEnd, type FrontEnd } from '../engine/front-end.ts';
import { userPath } from '../utilities/files.ts';
import { meansContents } from './source.ts';

export function uploadFrontEnd(upload: UploadSource, options: ProgramOptions): FrontEnd {
  const { source } = upload;
  return {
    ...codedFrontEnd(options),
    load: async (services) => (await import('./program.ts')).loadUpload(upload, options, services),
    mapPaths: (map) => ({ upload: { ...upload, source: source && map(source) + (meansContents(source) ? '/' : '') } }),
    async packSentFiles(files) {
      if (source !== undefined) files.addWhole(userPath(source, options));
      return () => true;
    },
  };
}
