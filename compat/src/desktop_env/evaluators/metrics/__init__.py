"""Every metric, flat and by submodule. Setting an attribute here adds one."""

from deskgym.osworld.api import evaluators as _evaluators

_evaluators.metrics.install()
