// TypeScript describes WebAssembly only together with a browser's globals.
declare namespace WebAssembly {
  type Exports = Readonly<Record<string, unknown>>;
  type ModuleImports = Record<string, unknown>;

  type Module = object;
  const Module: { imports(module: Module): { module: string; name: string }[] };

  class Instance {
    constructor(module: Module, imports: Record<string, ModuleImports>);
    readonly exports: Exports;
  }

  class Memory {
    readonly buffer: ArrayBuffer;
    grow(pages: number): number;
  }

  class Global {
    value: number;
  }

  class RuntimeError extends Error {}

  function compile(bytes: Uint8Array): Promise<Module>;
}
