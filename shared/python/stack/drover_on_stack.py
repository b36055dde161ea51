# For any Python on a stack. Some modules of the user's Python are not there, and a plugin that catches the ImportError
# would quietly take another path than at home. So such an import succeeds, and the module's first use is refused.
import importlib.machinery, json, os, sys, sysconfig, time, types


def end_interpreter(message):
    sys.stderr.write(message)
    sys.stderr.flush()
    os._exit(1)


class LeftAtHome:
    """The last finder. It is asked only for what no other has found."""

    def __init__(self, reasons, libraries, refuse):
        self.reasons, self.libraries, self.refuse = reasons, libraries, refuse

    def is_plugin(self, file):
        """Libraries and Ansible itself try for compiled helpers, and give the same results without them."""
        if file.startswith(self.libraries):
            return file.startswith(self.libraries + '/ansible/plugins/')
        return not file.startswith(('<', sysconfig.get_path('stdlib'), os.path.dirname(os.__file__)))

    def importer(self):
        frame = sys._getframe(2)
        while frame.f_back and ('importlib' in frame.f_code.co_filename or '_pyodide' in frame.f_code.co_filename):
            frame = frame.f_back
        return frame.f_code.co_filename

    def find_spec(self, name, path=None, target=None):
        top = name.partition('.')[0]
        if top not in self.reasons or (name != top and not isinstance(sys.modules.get(top), Absent)):
            return None
        if self.is_plugin(self.importer()):
            return importlib.machinery.ModuleSpec(name, self, is_package=True)

    def create_module(self, spec):
        module, reason = Absent(spec.name), self.reasons[spec.name.partition('.')[0]]
        module._refuse = lambda name: self.refuse('uses %s, %s' % (name, reason))
        return module

    def exec_module(self, module):
        pass


class AbsentName(type):
    """Anything in an absent module. It is a class of errors, so that it can be subclassed and named in `except`."""

    def __getattr__(cls, name):
        return absent_name(cls.__qualname__, name, cls._refuse)

    def refuse(cls, *arguments, **keywords):
        cls._refuse(cls.__qualname__)

    __call__ = __str__ = __format__ = __bool__ = __int__ = __iter__ = __getitem__ = __lt__ = __gt__ = refuse


def absent_name(owner, name, refuse):
    if name.startswith('__') and name != '__version__':
        raise AttributeError(name)
    return AbsentName(name, (Exception,), dict(__qualname__=owner + '.' + name, _refuse=staticmethod(refuse)))


class Absent(types.ModuleType):
    def __getattr__(self, name):
        return absent_name(self.__name__, name, self._refuse)


def announce_sleeps(mark):
    """A plugin that sleeps may be waiting for a file that it writes for another host, on another executor."""
    sleep_quietly = time.sleep

    def sleep(seconds):
        os.utime(mark)
        sleep_quietly(seconds)

    time.sleep = sleep


def settle_in(refuse=end_interpreter):
    """Processes that a plugin starts do not inherit the variable, and are left alone."""
    manifest = os.environ.pop('DROVER_PYTHON_MANIFEST', None)
    if not manifest:
        return
    with open(manifest) as file:
        left = json.load(file)['leftAtHome']
    reasons = {name: reason for reason, names in left.items() for name in names}
    libraries = os.environ['PYTHONPATH'].split(':')[0]

    def refuse_for_plugin(what):
        refuse('The plugin %s.' % what)

    sys.meta_path.append(LeftAtHome(reasons, libraries, refuse_for_plugin))
    announce_sleeps(os.path.join(os.environ['TMPDIR'], '.slept'))
    os.chdir(os.environ['PWD'])
