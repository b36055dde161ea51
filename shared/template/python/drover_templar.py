# Ansible's own loader and templar around a lookup, or around a filter or test that takes Jinja's context.
import contextlib
from drover_ansible import ansible_loader
from drover_exchange import MARKS_TRUST, add_folders, for_ansible, for_drover, new_loader
from drover_variables import hand_over_lookups, task_variables
from ansible.template import Templar

known = dict(folders=None)


def learn(project):
    if known['folders'] is None:
        hand_over_lookups(project['lookups'])
    add_folders(project['folders'][known['folders']:])
    known['folders'] = len(project['folders'])


@contextlib.contextmanager
def rendering(templar):
    """Since 2.19 the templar behaves otherwise, and some of its parts work only, while a template is being rendered."""
    if not MARKS_TRUST:
        yield
        return
    from ansible._internal._templating import _engine, _jinja_common, _utils
    ambient = _utils.TemplateContext(template_value='', templar=templar._engine, options=_engine.TemplateOptions.DEFAULT)
    with ambient, _jinja_common.JinjaCallContext(accept_lazy_markers=False):
        yield


def run_lookup(name, terms, options, exchange, search_path):
    loader = new_loader(search_path[-1])
    variables = task_variables(dict(ansible_search_path=search_path), None, loader)
    templar = Templar(loader, variables=variables)
    lookup = ansible_loader('lookup').get(name, loader=loader, templar=templar)
    if MARKS_TRUST:
        exchange.written = lambda text: for_drover(text) if isinstance(text, str) else str(text)
    else:
        terms, options = for_ansible(terms), for_ansible(options)
    with rendering(templar):
        return exchange.sent(lookup.run(terms, variables=variables, **options))


def run_in_context(call, variables, search_path):
    templar = Templar(new_loader(search_path[-1]), variables=variables)
    environment = templar._engine.environment if MARKS_TRUST else templar.environment
    with rendering(templar):
        return call(environment.context_class(environment, variables, None, {}))
