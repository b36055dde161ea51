# Runs under the user's own Python, before a project goes to a stack: which plugins do these names mean, what must
# travel for them, and which are beyond Pyodide?
import importlib, inspect, json, os, re, sys
from drover_ansible import ansible_loader, has_ansible, plugin_loaders
from drover_libraries import all_modules, files_below, files_of, has_binaries, is_compiled, with_requirements
from drover_reach import NETWORK_LIBRARIES, collection_folder, imported_by, in_collection, module_names, obstacle

CLASSES = dict(lookup='LookupModule', action='ActionModule', vars='VarsModule', inventory='InventoryModule')
loaded_anyway = set(sys.modules)


def locate(kind, name):
    """The plugin's file, the definition in it that runs, and the collections that led there."""
    loader = ansible_loader(kind)
    if kind in CLASSES:
        context = loader.find_plugin_with_context(name)
        return context.resolved and (context.plugin_resolved_path, CLASSES[kind], context.redirect_list)
    plugin, context = loader.get_with_context(name)
    if not plugin:
        return None
    function = inspect.unwrap(plugin.j2_function)
    function = inspect.unwrap(getattr(function, 'func', function))
    code = getattr(function, '__code__', None)
    file = getattr(code, 'co_filename', '')
    is_own = '/ansible_collections/' in file or file == plugin._original_path
    definition, _, inner = getattr(function, '__qualname__', '').partition('.')
    # One method or lambda of a FilterModule does not answer for the others.
    if inner and is_own and not code.co_freevars:
        definition = definition, code.co_firstlineno
    return (file if is_own else plugin._original_path), definition, context.redirect_list + [plugin.ansible_name]


def find(kind, name, file):
    """`file` is where Drover takes the plugin to be, if it can tell."""
    try:
        found = has_ansible and kind != 'action' and locate(kind, name)
    except Exception:
        # The run reports it, should it come to this plugin.
        found = None
    return found or (file and (file, CLASSES.get(kind), [name]))


def collection_of(text):
    """For a path, a plugin's full name or a Python name."""
    named = re.search(r'(?:.*ansible_collections[./]|^)(\w+)[./](\w+)[./]', text)
    return named and '.'.join(named.groups())


class Luggage:
    def __init__(self):
        self.sources, self.collections = [], set()

    def add_collection(self, text):
        collection = has_ansible and collection_of(text)
        if collection and collection not in ('ansible.builtin', 'ansible.legacy') and collection_folder(collection):
            self.collections.add(collection)

    def add(self, file):
        """Plugins load their `sub_plugins` by computed names, and their options from other collections' fragments."""
        self.add_collection(file)
        folder = collection_of(file) in self.collections and collection_folder(collection_of(file))
        helpers = files_below(os.path.join(folder, 'plugins', 'sub_plugins')) if folder else []
        self.sources.extend([file] + [path for path in helpers if path.endswith('.py')])
        with open(file, errors='replace') as source:
            for fragments in re.findall(r'extends_documentation_fragment:(.*(?:\n *- .*)*)', source.read()):
                for name in re.findall(r'[\w.]+', fragments):
                    self.add_collection(name)

    def collection_files(self, imported):
        """All plugins but the modules, of which a collection may have a thousand. Actions read their own module's options."""
        for collection in sorted(self.collections):
            folder = collection_folder(collection)
            plugins = os.path.join(folder, 'plugins')
            parts = [os.path.join(plugins, name) for name in (os.listdir(plugins) if os.path.isdir(plugins) else [])]
            parts += [os.path.join(folder, name) for name in ('MANIFEST.json', 'galaxy.yml', 'meta/runtime.yml')]
            parts += [file for each in imported for file in (each, each.replace('/plugins/action/', '/plugins/modules/'))]
            wanted = (part for part in parts if part.startswith(folder + '/') and part != plugins + '/modules')
            yield collection, folder, sorted({file for part in wanted if os.path.exists(part) for file in files_below(part)})


def survey(request, uses, own_files, has_layer):
    if has_ansible:
        plugin_loaders()
    for kind, files in own_files.items():
        for folder in sorted({os.path.dirname(file) for file in files}) if has_ansible else []:
            ansible_loader(kind).add_directory(folder)
    luggage, answers, modules = Luggage(), [], set()
    for kind, name, file, is_native in uses:
        file, definition, trail = find(kind, name, file) or (None, None, [])
        answers.append(file and dict(obstacle=None if is_native else readable(obstacle, file, definition, is_compiled)))
        for step in trail:
            luggage.add_collection(step)
        if file:
            luggage.add(file)
        if file and kind == 'action':
            modules.update(readable(module_names, file, definition) or [])

    # Finding one filter or test loads the files beside it too.
    beside = [file for kind in ('filter', 'test') for file in own_files.get(kind, [])]
    files, names = imported_by(set(luggage.sources + beside))
    for name in names:
        if in_collection(name)[0]:
            luggage.add_collection(name)
    tops = {name.partition('.')[0] for name in names | (set(sys.modules) - loaded_anyway)}
    left = {}
    for top in sorted(with_requirements(tops)):
        if has_binaries(top) if has_layer else is_compiled(top):
            left[top] = 'which is compiled code' + (", and the stack's pythonLayer lacks it" if has_layer else '')
        elif top in NETWORK_LIBRARIES and not has_layer:
            left[top] = 'which needs the network'
    carried = set(with_requirements(tops, but=left))
    for top in all_modules() - carried - {'ansible_collections'}:
        left.setdefault(top, "which the stack's Python does not have")
    return json.dumps(dict(
        plugins=answers,
        hasLibyaml='yaml' in carried and importlib.import_module('yaml').__with_libyaml__,
        modules=sorted(modules),
        libraries={name: file for top in sorted(carried) for name, file in files_of(top).items()},
        collections=list(luggage.collection_files(files)),
        leftAtHome={reason: sorted(top for top in left if left[top] == reason) for reason in sorted(set(left.values()))},
    ))


def readable(analyse, *arguments):
    """A file that this Python cannot parse fails the same way at home."""
    try:
        return analyse(*arguments)
    except (SyntaxError, ValueError):
        return None
