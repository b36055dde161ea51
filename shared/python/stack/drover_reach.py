# Reads the source of a plugin, and follows the names that it uses through the project's and the collections' code.
import ast, functools, importlib, os, re

PROGRAMS, NETWORK, THREADS = 'starts a program', 'uses the network', 'starts a thread'
# Libraries that are of no use without the network.
NETWORK_LIBRARIES = set(
    'aiohttp azure boto3 botocore consul etcd3 httpx hvac kubernetes ldap3 openstack pymongo pynetbox redis requests '
    'urllib3'.split()
)
BEYOND_PYODIDE = {
    PROGRAMS: r'subprocess\.(Popen|run|call|check_\w+|get\w*output)|os\.(system|popen|fork|exec\w+|spawn\w+)|pexpect'
    r'|multiprocessing\.(Pool|Process)|ansible\.utils\.cmd_functions\.run_cmd',
    NETWORK: r'socket\.(socket|create_connection|getaddrinfo|gethostby\w+|getfqdn)|dns\.(resolver|query)'
    r'|(urllib|urllib2|(ansible\.module_utils\.)?six\.moves\.urllib)(\.request)?\.urlopen|http\.client\.\w+Connection'
    r'|smtplib\.SMTP\w*|ftplib\.FTP\w*|xmlrpc\.client\.Server\w*|ansible\.module_utils\.urls\.(open_url|fetch_\w+|Request)|'
    + '|'.join(sorted(NETWORK_LIBRARIES)),
    THREADS: r'threading\.(Thread|Timer)|concurrent\.futures\.\w+Executor|multiprocessing\.(pool|dummy)',
}


def dotted(node):
    if isinstance(node, ast.Name):
        return node.id
    owner = isinstance(node, ast.Attribute) and dotted(node.value)
    return owner and owner + '.' + node.attr


def statements(body):
    """Those that run as the file is imported."""
    for node in body:
        if isinstance(node, (ast.Try, ast.If, ast.With, ast.ExceptHandler)):
            yield from statements(child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))
        else:
            yield node


@functools.lru_cache(maxsize=None)
class Source:
    def __init__(self, path):
        with open(path, 'rb') as file:
            self.tree = ast.parse(file.read(), path)
        self.path, self.imports, self.definitions = path, {}, {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    top = alias.name.partition('.')[0]
                    self.imports.setdefault(alias.asname or top, []).append(alias.name if alias.asname else top)
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    self.imports.setdefault(alias.asname or alias.name, []).append(self.base(node) + '.' + alias.name)
        for node in statements(self.tree.body):
            targets = [dotted(target) for target in getattr(node, 'targets', [])]
            for name in targets + [getattr(node, 'name', None)]:
                self.definitions.setdefault(name, []).append(node)

    def base(self, node):
        if not node.level:
            return node.module
        package = self.path[self.path.rfind('/ansible_collections/') + 1:].split('/')[:-node.level]
        return '.'.join(package + ([node.module] if node.module else []))

    def imported(self):
        return [name for names in self.imports.values() for name in names]


@functools.lru_cache(maxsize=None)
def collection_folder(collection):
    try:
        return list(importlib.import_module('ansible_collections.' + collection).__path__)[0]
    except (ImportError, IndexError):
        return None


def in_collection(name):
    """For `ansible_collections.a.b.plugins.x.y.z`, the file and the name in it."""
    parts = name.split('.')
    folder = parts[0] == 'ansible_collections' and len(parts) > 3 and collection_folder('.'.join(parts[1:3]))
    for end in range(len(parts), 3, -1) if folder else []:
        stem = os.path.join(folder, *parts[3:end])
        for path in stem + '.py', os.path.join(stem, '__init__.py'):
            if os.path.isfile(path):
                return path, (parts[end:] or [None])[0]
    return None, None


def imported_by(paths):
    """The files, with all of the collections' that they import, and the names that any of them imports."""
    files, names = list(paths), set()
    for path in files:
        try:
            found = Source(path).imported()
        except (OSError, SyntaxError, ValueError):
            continue
        names.update(found)
        files.extend({in_collection(name)[0] for name in found} - {None} - set(files))
    return files, names


def first_line(function):
    return min(node.lineno for node in [function] + getattr(function, 'decorator_list', []))


def reached(path, name, seen):
    """Each node that a definition may run, with its source. `name` may be a pair: the name, and a function's line in it."""
    if (path, name) in seen or name is None:
        return
    seen.add((path, name))
    source = Source(path)
    name, line = name if isinstance(name, tuple) else (name, None)
    for origin in source.imports.get(name, []):
        yield from reached_from_outside(origin, seen)
    definitions = source.definitions.get(name, [])
    inner = [node for each in definitions for node in ast.walk(each) if isinstance(node, (ast.FunctionDef, ast.Lambda))]
    for definition in [each for each in inner if first_line(each) == line] or definitions:
        for node in ast.walk(definition):
            yield source, node
            head, dot, rest = (dotted(node) or '').partition('.')
            if head in source.definitions:
                yield from reached(path, head, seen)
            for method in inner if line and head in ('self', 'cls') else []:
                if getattr(method, 'name', None) == rest:
                    yield from reached(path, (name, first_line(method)), seen)
            for origin in source.imports.get(head, []):
                yield from reached_from_outside(origin + dot + rest, seen)


def reached_from_outside(name, seen):
    path, inner = in_collection(name)
    if path:
        yield from reached(path, inner, seen)


def obstacle(path, name, is_compiled):
    """Why Pyodide cannot run the definition, if its text shows that."""
    for source, node in reached(path, name, set()):
        head, dot, rest = (dotted(node) or '').partition('.')
        for used in (origin + dot + rest for origin in source.imports.get(head, [])):
            top = used.partition('.')[0]
            kinds = (what for what, names in BEYOND_PYODIDE.items() if re.match(r'(%s)(\.|$)' % names, used))
            what = next(kinds, None) or (is_compiled(top) and 'needs compiled code')
            if what:
                return '%s (%s, at %s:%d)' % (what, used, source.path, node.lineno)


def module_names(path, name):
    """Texts in the definition that may name a module."""
    constants = (node.value for _, node in reached(path, name, set()) if isinstance(node, ast.Constant))
    return {text for text in constants if isinstance(text, str) and re.fullmatch(r'([a-z]\w*\.\w+\.)?[a-z]\w*', text)}
