# Finds and calls filter, test and lookup plugins.
import contextlib, importlib.util, inspect, os, re, sys
from drover_ansible import ansible_loader, has_ansible
from drover_pristine import Pristine
from drover_stand_in import stand_in_for_ansible
from drover_values import Exchange, View, tells_of_undefined

if not has_ansible:
    stand_in_for_ansible()
loaded, plugins, states, project = {}, {}, {}, {}
MOST_KEPT_STATES = 1000


class ModuleState:
    """Gives each task a plugin's module as it was imported, and then as that task has left it."""

    def __init__(self, module):
        self.module, self.pristine, self.task, self.kept = module, Pristine(module), None, {}

    def turn_to(self, task):
        if task == self.task:
            return
        if not self.pristine.is_current():
            self.kept[self.task] = Pristine(self.module)
            if len(self.kept) > MOST_KEPT_STATES:
                del self.kept[next(iter(self.kept))]
        self.task = task
        self.kept.pop(task, self.pristine).restore()


def state_of(definition):
    """Only a plugin's own module: a filter may also be a library's function."""
    module = sys.modules.get(getattr(definition, '__module__', None))
    if module not in states and any(hasattr(module, kind + 'Module') for kind in ('Filter', 'Test', 'Lookup')):
        states[module] = ModuleState(module)
    return states.get(module)


def with_ansible():
    """Importing it takes as long as starting Python ten times, so a plain filter goes without."""
    import drover_templar
    drover_templar.learn(project)
    return drover_templar


def load_file(path):
    if path not in loaded:
        with open(path, 'rb') as file:
            if has_ansible and re.search(b'ansible_collections|CLIARGS', file.read()):
                ansible_loader('filter')
        spec = importlib.util.spec_from_file_location('user_plugin_%d' % len(loaded), path)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        loaded[path] = module
    return loaded[path]


class Lookup:
    traits = [False, False]

    def __init__(self, name, path):
        self.name, self.templar = name, has_ansible and with_ansible()
        self.type = ansible_loader('lookup').get(name, class_only=True) if has_ansible else load_file(path).LookupModule
        self.state = state_of(self.type)

    def run(self, exchange, terms, options, given):
        if self.templar:
            return self.templar.run_lookup(self.name, terms, options, exchange, given['searchPath'])
        variables = View(exchange, [0], dict(ansible_search_path=given['searchPath']))
        return exchange.sent(self.type().run(terms, variables=variables, **options))


class Function:
    def __init__(self, function):
        self.function, self.state = function, state_of(inspect.unwrap(function))
        self.wanted = getattr(getattr(function, 'jinja_pass_arg', None), 'name', None)
        self.templar = has_ansible and self.wanted and with_ansible()
        self.traits = [bool(getattr(function, 'accept_args_markers', False)), self.wanted == 'context']

    def run(self, exchange, arguments, keywords, given):
        if not self.wanted:
            return exchange.sent(self.function(*arguments, **keywords))

        def call(context):
            first = dict(environment=context.environment, context=context, eval_context=context.eval_ctx)[self.wanted]
            return exchange.sent(self.function(first, *arguments, **keywords))

        known = dict(dict.items(exchange.received(given['assigned'])), ansible_search_path=given['searchPath'])
        variables = View(exchange, [0], known)
        if self.templar:
            return self.templar.run_in_context(call, variables, given['searchPath'])
        import jinja2
        return call(jinja2.Environment().from_string('').new_context(variables, shared=True))


def find_lookup(name, files, is_builtin):
    path = next((path for path in files if os.path.basename(path) == name + '.py'), None)
    if has_ansible and path:
        ansible_loader('lookup').add_directory(os.path.dirname(path))
    if path or (has_ansible and not is_builtin and ansible_loader('lookup').has_plugin(name)):
        return Lookup(name, path)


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
            return Function(functions[name])
    try:
        plugin = ansible_loader(kind).get(name) if has_ansible and not is_builtin else None
    except KeyError:
        plugin = None
    if plugin:
        return Function(plugin.j2_function)
    if failure and not is_builtin:
        raise failure


@contextlib.contextmanager
def hearing(request):
    """Passes on the messages that a plugin gives to Ansible's display, once some plugin has imported that."""
    if not has_ansible or 'ansible.utils.display' not in sys.modules:
        yield
        return
    from drover_exchange import serving
    with serving(request) as heard:
        try:
            yield
        finally:
            for message in heard.warnings + heard.deprecations:
                request.ask('display', message)


def find(request, kind, name, files, is_builtin, given):
    project.update(given)
    with hearing(request):
        found = find_lookup(name, files, is_builtin) if kind == 'lookup' else find_function(kind, name, files, is_builtin)
    plugins[kind, name] = found
    return found and found.traits


def call(request, kind, name, packed, keywords, given):
    """Gives the result, and the arguments that have changed."""
    plugin, exchange = plugins[kind, name], Exchange(request)
    if plugin.state:
        plugin.state.turn_to(given['task'])
    arguments = exchange.received(packed)
    keywords = {name: exchange.received(value) for name, value in keywords.items()}
    with hearing(request):
        try:
            result = plugin.run(exchange, arguments, keywords, given)
        except Exception as error:
            if not tells_of_undefined(error):
                raise
            result = exchange.sent(error.source) if hasattr(error, 'source') else exchange.undefined(str(error))
    return [result, {} if kind == 'lookup' else exchange.changes(arguments, packed)]
