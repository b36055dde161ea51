# The libraries of this Python: where they lie, what they require, and whether they are more than Python source.
import functools, importlib.metadata, importlib.util, os, pkgutil, re, sys, sysconfig

# Their compiled parts only make them faster.
PURE_ENOUGH = set('ansible charset_normalizer markupsafe msgpack simplejson tomli wrapt yaml'.split())
NO_LIBRARIES = 'ansible_collections', '__pycache__'
STANDARD = tuple({sysconfig.get_path('stdlib'), sysconfig.get_path('platstdlib')})
UNNEEDED = re.compile(r'/ansible/(galaxy/data|executor/powershell/\w+\.ps1|module_utils/(csharp|powershell)/\w+\.\w{2}$)')


def files_below(path):
    if not os.path.isdir(path):
        return [path]
    found = []
    for folder, subfolders, names in os.walk(path, followlinks=True):
        subfolders[:] = [name for name in subfolders if name != '__pycache__' and not name.startswith('.')]
        found.extend(os.path.join(folder, name) for name in names if not name.startswith('.'))
    return [file for file in found if os.path.isfile(file)]


def is_binary(file):
    return file.endswith(('.so', '.pyd', '.dylib'))


@functools.lru_cache(maxsize=None)
def places_of(top):
    """The folders or the file of a library. There are none for Python's own modules."""
    try:
        spec = importlib.util.find_spec(top) if top.isidentifier() and top not in NO_LIBRARIES else None
    except (ImportError, ValueError):
        return []
    places = list(spec.submodule_search_locations or [spec.origin]) if spec else []

    def is_standard(place):
        return place.startswith(STANDARD) and not re.search('/(site|dist)-packages/', place)

    return [place for place in places if place and os.path.exists(place) and not is_standard(place)]


def normal(name):
    return re.sub(r'[-_.]+', '-', re.match(r'[\w.-]*', name or '').group()).lower()


@functools.lru_cache(maxsize=None)
def distributions():
    """By name: each with the top-level modules that it installs."""
    found = {}
    for distribution in importlib.metadata.distributions():
        name = normal(distribution.metadata['Name'])
        listed = distribution.read_text('top_level.txt') or distribution.read_text('RECORD') or name.replace('-', '_')
        found.setdefault(name, (distribution, set(re.findall(r'^(\w+)(?:[/\n]|\.py,|\.\S*so,|$)', listed, re.M))))
    return found


def providers(top):
    return [distribution for distribution, tops in distributions().values() if top in tops]


def required_by(top):
    wanted = [normal(line) for each in providers(top) for line in each.requires or [] if not re.search(r'extra *==', line)]
    return {other for name in wanted if name in distributions() for other in distributions()[name][1]}


def with_requirements(tops, but=()):
    found = [top for top in tops if top not in but and places_of(top)]
    for top in found:
        found.extend(other for other in required_by(top) if other not in found and other not in but and places_of(other))
    return found


@functools.lru_cache(maxsize=None)
def has_binaries(top):
    return top not in PURE_ENOUGH and any(is_binary(file) for place in places_of(top) for file in files_below(place))


@functools.lru_cache(maxsize=None)
def is_compiled(top):
    return top not in PURE_ENOUGH and any(map(has_binaries, with_requirements([top])))


def files_of(top):
    """By their paths in a `site-packages`. Libraries ask for each other's versions, so their metadata is among them."""
    files = {}
    for place in places_of(top):
        wanted = (file for file in files_below(place) if not (is_binary(file) or UNNEEDED.search(file)))
        files.update((os.path.relpath(file, os.path.dirname(place)), file) for file in wanted)
    for distribution in providers(top):
        folder = str(getattr(distribution, '_path', ''))
        for name in 'METADATA', 'PKG-INFO', 'entry_points.txt':
            if os.path.isfile(os.path.join(folder, name)):
                files[os.path.join(os.path.basename(folder), name)] = os.path.join(folder, name)
        if os.path.isfile(folder):
            files[os.path.basename(folder)] = folder
    return files


def all_modules():
    return {module.name for module in pkgutil.iter_modules()} | set(sys.builtin_module_names)
