/** The release of ansible-core that Drover behaves as. */
export const referenceVersion = '2.20.3';
