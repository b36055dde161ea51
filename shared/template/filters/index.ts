import type { Filter } from '../plugin.ts';
import { base64Filters } from './base64.ts';
import { chanceFilters } from './chance.ts';
import { dictFilters } from './collections/dicts.ts';
import { listFilters } from './collections/lists.ts';
import { orderingFilters } from './collections/ordering.ts';
import { selectionFilters } from './collections/selection.ts';
import { setFilters } from './collections/sets.ts';
import { communityFilters } from './community.ts';
import { digestFilters } from './digests.ts';
import { logicFilters } from './logic.ts';
import { networkFilters } from './network/index.ts';
import { numberFilters } from './numbers.ts';
import { serializeFilters } from './serialize.ts';
import { sizeFilters } from './sizes.ts';
import { htmlFilters } from './text/html.ts';
import { pathFilters } from './text/paths.ts';
import { regexFilters } from './text/regex.ts';
import { textFilters } from './text/strings.ts';
import { urlFilters } from './text/urls.ts';
import { timeFilters } from './time.ts';

export const filters: ReadonlyMap<string, Filter> = new Map(
  Object.entries({
    ...base64Filters,
    ...chanceFilters,
    ...communityFilters,
    ...dictFilters,
    ...digestFilters,
    ...htmlFilters,
    ...listFilters,
    ...logicFilters,
    ...networkFilters,
    ...numberFilters,
    ...orderingFilters,
    ...pathFilters,
    ...regexFilters,
    ...selectionFilters,
    ...serializeFilters,
    ...setFilters,
    ...sizeFilters,
    ...textFilters,
    ...timeFilters,
    ...urlFilters,
  }),
);
