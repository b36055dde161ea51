# The first program of a new Pyodide. The worker puts `given`, a JSON text, in front of it.
import json, os, sys, types

given = json.loads(globals()['given'])
os.environ.clear()
os.environ.update(given['env'])
for name, source in given['sources']:
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(source, '<%s>' % name, 'exec'), vars(module))
sys.modules['drover_pyodide'].warm_up(given['preload'])
