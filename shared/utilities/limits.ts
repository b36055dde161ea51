/** The stated limits for YAML, JSON and inventory files. */
export const limits = {
  fileBytes: 128 * 1024 * 1024,
  nesting: 200,
  /** Values that the aliases of one YAML file stand for, all counted. */
  aliasedValues: 10_000_000,
  /** Lines of a YAML file that are indented less than the standard asks, times the file's length. */
  yamlRereading: 200_000_000,
  hostsInRange: 1_000_000,
} as const;
