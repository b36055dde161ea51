# Finds and calls filter, test and lookup plugins.
import importlib.util, os, sys
from collections.abc import Mapping
from drover_ansible import ansible_loader, has_ansible
from drover_stand_in import stand_in_for_ansible

if not has_ansible:
    stand_in_for_ansible()
loaded, plugins = {}, {}


class Variables(Mapping):
    def __init__(self, request):
        self.request, self.known = request, {}

    def __getitem__(self, name):
        if name not in self.known:
            self.known[name] = self.request.ask('variable', str(name))
        if not self.known[name]:
            raise KeyError(name)
        return self.known[name][0]

    def __iter__(self):
        return iter(self.request.ask('names'))

    def __len__(self):
        return len(self.request.ask('names'))

    def copy(self):
        return self


def load_file(path):
    if path not in loaded:
        with open(path, 'rb') as file:
            if has_ansible and b'ansible_collections' in file.read():
                ansible_loader('filter')
        spec = importlib.util.spec_from_file_location('user_plugin_%d' % len(loaded), path)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        loaded[path] = module
    return loaded[path]


def lookup_runner(name, path):
    def run(terms, keywords, variables):
        if has_ansible:
            from ansible.parsing.dataloader import DataLoader
            from ansible.template import Templar
            files = DataLoader()
            files.set_basedir(variables['ansible_search_path'][-1])
            plugin = ansible_loader('lookup').get(name, loader=files, templar=Templar(loader=files, variables=variables))
        else:
            plugin = load_file(path).LookupModule()
        return plugin.run(terms, variables=variables, **keywords)
    return run


def function_runner(function):
    def run(arguments, keywords, variables):
        wanted = getattr(getattr(function, 'jinja_pass_arg', None), 'name', None)
        if wanted:
            import jinja2
            environment = jinja2.Environment()
            context = environment.from_string('').new_context(variables, shared=True)
            arguments.insert(0, dict(environment=environment, context=context, eval_context=context.eval_ctx)[wanted])
        return function(*arguments, **keywords)
    return run


def find_lookup(name, files, is_builtin):
    path = next((path for path in files if os.path.basename(path) == name + '.py'), None)
    if has_ansible and path:
        ansible_loader('lookup').add_directory(os.path.dirname(path))
    if path or (has_ansible and not is_builtin and ansible_loader('lookup').has_plugin(name)):
        return lookup_runner(name, path)


def find_function(kind, name, files, is_builtin):
    failure = None
    for path in files:
        try:
            provider = getattr(load_file(path), kind.title() + 'Module', None)
            functions = getattr(provider(), kind + 's')() if provider else {}
        except Exception as error:
            failure = ImportError('%s cannot be loaded: %s' % (path, error))
            continue
        if name in functions:
            return function_runner(functions[name])
    try:
        plugin = ansible_loader(kind).get(name) if has_ansible and not is_builtin else None
    except KeyError:
        plugin = None
    if plugin:
        return function_runner(plugin.j2_function)
    if failure and not is_builtin:
        raise failure


def find(request, kind, name, files, is_builtin):
    found = find_lookup(name, files, is_builtin) if kind == 'lookup' else find_function(kind, name, files, is_builtin)
    plugins[kind, name] = found
    return found is not None


def call(request, kind, name, arguments, keywords):
    return plugins[kind, name](arguments, keywords, Variables(request))
