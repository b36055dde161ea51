# The user's Ansible, set up once for plugins of every kind.
import functools, importlib.util
from drover_host import settings

has_ansible = importlib.util.find_spec('ansible') is not None


@functools.lru_cache(maxsize=None)
def plugin_loaders():
    """The module `ansible.plugins.loader`, with the project's collections ready to be imported."""
    from ansible import context
    from ansible.plugins import loader
    from ansible.utils.context_objects import CLIArgs
    context.CLIARGS = CLIArgs(settings['commandLine'])
    if hasattr(loader, 'init_plugin_loader'):
        loader.init_plugin_loader(settings['collections'])
    return loader


def ansible_loader(kind):
    return getattr(plugin_loaders(), kind + '_loader')
