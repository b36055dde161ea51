/** The stated limits of compiling. */
export const compileLimits = {
  /** Brackets and interpolations inside each other. */
  nesting: 100,
  /** Functions, lambdas, templates and classes that are being evaluated at once. */
  callDepth: 250,
  /** Turns of collecting and of evaluating defined types. */
  rounds: 1000,
  resources: 200_000,
  /** Elements of a range. */
  rangeSize: 1_000_000,
  /** One call of a Ruby function or template, with all that it calls. It is well within a lease's term. */
  rubySeconds: 10,
  /** For a call that has run out of time before, or a thousand hosts would each wait out the limit. */
  rubySecondsAgain: 1,
  rubyMegabytes: 768,
} as const;
