"""A module for each LMS, with a subclass of `receiving.system.Lms` of the same name. Nothing else lists them."""

from pkgutil import iter_modules

NAMES = [module.name for module in iter_modules(__path__)]  # none is imported here, so that --help is quick
