# Ansible forks for each task, so what a plugin keeps in its module is gone by the next. Our interpreters last longer.
import copy, functools

MEMO = type(functools.lru_cache()(len))


def copy_of(value):
    try:
        return copy.deepcopy(value) if type(value) in (dict, list, set) else value
    except Exception:
        return value


class Pristine:
    """A plugin's module and classes as they are now, to be put back later."""

    def __init__(self, module):
        classes = [each for each in vars(module).values() if isinstance(each, type) and each.__module__ == module.__name__]
        self.owners = [(owner, {name: (value, copy_of(value)) for name, value in self.own(owner)}) for owner in [module, *classes]]
        members = (value for _, saved in self.owners for value, _ in saved.values())
        self.memos = [each for each in members if type(each) is MEMO and each.__module__ == module.__name__]

    @staticmethod
    def own(owner):
        return [(name, value) for name, value in vars(owner).items() if not name.startswith('__')]

    def is_current(self):
        return all(
            len(self.own(owner)) == len(saved)
            and all(vars(owner).get(name, saved) is value and (content is value or content == value) for name, (value, content) in saved.items())
            for owner, saved in self.owners)

    def restore(self):
        for owner, saved in self.owners:
            for name, _ in self.own(owner):
                if name not in saved:
                    delattr(owner, name)
            for name, (value, content) in saved.items():
                if content is not value and content != value:
                    value.clear()
                    (value.extend if isinstance(value, list) else value.update)(copy_of(content))
                if vars(owner).get(name, saved) is not value:
                    setattr(owner, name, value)
        for memo in self.memos:
            memo.cache_clear()
