/** What a bundle with plugins tells the Python of a stack. It changes with the user's Python, so it is in no runtime. */
export interface PythonManifest {
  /** The modules that each interpreter will need. */
  readonly preload: readonly string[];
  /** The modules that the user's Python has and that did not come along, by the reason. */
  readonly leftAtHome: Readonly<Record<string, readonly string[]>>;
}

export const manifestFile = '/.drover/python-1.json';

/** `libraries` is laid out like a `site-packages`. A stack with a `pythonLayer` gets no `pyodide`. */
export const runtimeNames = { pyodide: 'pyodide', libraries: 'python-libraries' };
