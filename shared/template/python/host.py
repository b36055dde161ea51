# The controller-side Python that runs the user's plugins. It exchanges lines in the format of `formats/codec.ts`.
# It uses the user's Ansible where there is one, and otherwise stands in for the parts that simple plugins import.
import base64, datetime, importlib.util, itertools, json, math, os, sys, types
from collections.abc import Iterable, Mapping

requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), 'w')
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = [folder for folder in sys.path if folder]
sys.dont_write_bytecode = True
EPOCH = datetime.datetime(1970, 1, 1)
MICROSECOND = datetime.timedelta(microseconds=1)


def pack(value):
    if value is None or isinstance(value, (bool, str)):
        return value
    if isinstance(value, int):
        return ['i', str(int(value))]
    if isinstance(value, float):
        return value if math.isfinite(value) else ['f', json.dumps(value)]
    if isinstance(value, bytes):
        return ['b', base64.b64encode(value).decode()]
    if isinstance(value, datetime.datetime):
        offset = value.utcoffset()
        minutes = None if offset is None else offset.total_seconds() // 60
        return ['w', 'datetime', pack((value.replace(tzinfo=None) - EPOCH) // MICROSECOND), minutes]
    if isinstance(value, datetime.date):
        return ['w', 'date', pack((value - EPOCH.date()) // MICROSECOND), None]
    if isinstance(value, Mapping):
        return ['d'] + [pack(part) for entry in value.items() for part in entry]
    if isinstance(value, Iterable):
        return ['t' if isinstance(value, tuple) else 'l'] + [pack(item) for item in value]
    raise TypeError("Type '%s' is unsupported for variable storage." % type(value).__name__)


def unpack(packed):
    if type(packed) is int:
        return float(packed)
    if not isinstance(packed, list):
        return packed
    tag, items = packed[0], [unpack(item) for item in packed[1:]]
    if tag == 'd':
        return dict(zip(items[::2], items[1::2]))
    if tag == 'w':
        moment = EPOCH + items[1] * MICROSECOND
        zone = None if items[2] is None else datetime.timezone(datetime.timedelta(minutes=items[2]))
        return moment.date() if items[0] == 'date' else moment.replace(tzinfo=zone)
    if tag in 'lt':
        return items if tag == 'l' else tuple(items)
    return {'i': int, 'f': float, 'b': base64.b64decode}[tag](items[0])


def send(*message):
    replies.write(json.dumps(pack(list(message))) + '\n')
    replies.flush()


answers, question_ids = {}, itertools.count()


def serve_until(question):
    while question not in answers:
        line = requests.readline()
        if not line:
            os._exit(0)
        verb, number, *arguments = unpack(json.loads(line))
        if verb == 'answer':
            answers[number] = arguments
            continue
        try:
            send('done', number, (find if verb == 'find' else call)(number, *arguments))
        except Exception as error:
            send('failed', number, str(error) or type(error).__name__)
    return answers.pop(question)


class Variables(Mapping):
    def __init__(self, request):
        self.request, self.known = request, {}

    def ask(self, name):
        if name not in self.known:
            question = next(question_ids)
            send('ask', self.request, question, name)
            self.known[name] = serve_until(question)
        outcome, value = self.known[name]
        if outcome != 'found':
            raise KeyError(name) if outcome == 'missing' else RuntimeError(value)
        return value

    def __getitem__(self, name):
        return self.ask(str(name))

    def __iter__(self):
        return iter(self.ask(None))

    def __len__(self):
        return len(self.ask(None))

    def copy(self):
        return self


def stand_in_for_ansible():
    class AnsibleError(Exception):
        def __init__(self, message='', *arguments, **keywords):
            super().__init__(message)

    class Display:
        def __getattr__(self, name):
            return lambda *arguments, **keywords: None

    class LookupBase:
        def find_file_in_search_path(self, variables, folder, name, ignore_missing=False):
            places = (os.path.join(base, part, name) for base in variables['ansible_search_path'] for part in (folder, ''))
            return next(filter(os.path.exists, places), None)

    def to_text(value, encoding='utf-8', **keywords):
        return value.decode(encoding, 'surrogateescape') if isinstance(value, bytes) else str(value)

    def to_bytes(value, encoding='utf-8', **keywords):
        return value if isinstance(value, bytes) else str(value).encode(encoding, 'surrogateescape')

    kinds = 'Filter FilterType Lookup Parser Options Template Type'.split()
    errors = {'Ansible%sError' % kind: type('Ansible%sError' % kind, (AnsibleError,), {}) for kind in kinds}
    converters = dict(to_text=to_text, to_native=to_text, to_bytes=to_bytes)
    modules = {
        'errors': dict(errors, AnsibleError=AnsibleError),
        'plugins.lookup': dict(LookupBase=LookupBase),
        'utils.display': dict(Display=Display),
        'module_utils._text': converters,
        'module_utils.common.text.converters': converters,
        'module_utils.six': dict(string_types=(str,), text_type=str, integer_types=(int,)),
    }
    for name, members in modules.items():
        parent, path = None, []
        for part in ['ansible'] + name.split('.'):
            path.append(part)
            module = sys.modules.setdefault('.'.join(path), types.ModuleType('.'.join(path)))
            module.__path__ = []
            if parent:
                setattr(parent, part, module)
            parent = module
        vars(parent).update(members)


has_ansible = importlib.util.find_spec('ansible') is not None
if not has_ansible:
    stand_in_for_ansible()
loaded, plugins, loaders = {}, {}, []


def ansible_loader(kind):
    from ansible.plugins import loader
    if not loaders and hasattr(loader, 'init_plugin_loader'):
        loader.init_plugin_loader(json.loads(sys.argv[1]))
    loaders.append(kind)
    return getattr(loader, kind + '_loader')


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


serve_until(None)
