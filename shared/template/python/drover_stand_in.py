# For a controller without Ansible: the few parts of it that simple filters, tests and lookups import.
import os, sys, types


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
